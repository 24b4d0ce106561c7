package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// table has a row for each figure and a column for each subject.
type table struct {
	subjects []subject
	rows     []row
	cells    map[cell]string
}

// row is one figure. A detail is listed under the figure that it belongs to.
type row struct{ heading, figure, detail string }

type cell struct {
	row
	subject string
}

// reading is the value of a figure for one subject.
type reading struct {
	row
	value string
}

// sizeRow has no heading, and is printed last.
var sizeRow = row{figure: "**Stripped binary**"}

// add puts a new row after the others that have its heading.
func (t *table) add(subject string, r reading) {
	t.cells[cell{r.row, subject}] = r.value
	if slices.Contains(t.rows, r.row) {
		return
	}
	at := len(t.rows)
	for i, other := range t.rows {
		if other.heading == r.heading {
			at = i + 1
		}
	}
	t.rows = slices.Insert(t.rows, at, r.row)
}

// newTable returns a table that has only the sizes of the binaries.
func newTable(subjects []subject) (*table, error) {
	t := &table{subjects: subjects, cells: map[cell]string{}}
	for _, s := range subjects {
		info, err := os.Stat(s.path)
		if err != nil {
			return nil, err
		}
		t.cells[cell{sizeRow, s.name}] = fmt.Sprintf("%.1f MB", float64(info.Size())/1e6)
	}
	return t, nil
}

// String returns the table as docs/performance.md has it.
func (t *table) String() string {
	var text strings.Builder
	line := func(first string, value func(subject string) string) {
		cells := []string{first}
		for _, s := range t.subjects {
			cells = append(cells, value(s.name))
		}
		for _, c := range cells {
			text.WriteString(strings.TrimSpace("| "+c) + " ")
		}
		text.WriteString("|\n")
	}
	line("", func(subject string) string { return subject })
	text.WriteString(strings.Repeat("|---", len(t.subjects)+1) + "|\n")
	heading := ""
	for _, r := range slices.Concat(t.rows, []row{sizeRow}) {
		if r.heading != heading && r.heading != "" {
			heading = r.heading
			line("**"+heading+"**", func(string) string { return "" })
		}
		line(cmp.Or(r.detail, r.figure), func(subject string) string { return cmp.Or(t.cells[cell{r, subject}], "failed") })
	}
	return text.String()
}

// english formats as fmt does, but with commas in large numbers.
func english(format string, args ...any) string {
	return message.NewPrinter(language.English).Sprintf(format, args...)
}

func seconds(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func hardware() (string, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", fmt.Errorf("CPU time and memory are read from Linux's /proc: %w", err)
	}
	model := "unknown CPU"
	memory := "unknown memory"
	cpus, err := proc.CPUInfo()
	if err == nil && len(cpus) > 0 {
		model = cmp.Or(cpus[0].ModelName, model)
	}
	info, err := proc.Meminfo()
	if err == nil && info.MemTotalBytes != nil {
		memory = fmt.Sprintf("%.0f GiB", float64(*info.MemTotalBytes)/(1<<30))
	}
	return fmt.Sprintf("%s, %d cores, %s, %s/%s, %s. The API server, etcd and the emulator share that machine.",
		model, runtime.GOMAXPROCS(0), memory, runtime.GOOS, runtime.GOARCH, runtime.Version()), nil
}
