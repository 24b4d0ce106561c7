package source_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/source"
)

// In the manual, each block of YAML is followed by a block of the records that it gives.
func TestManualExamples(t *testing.T) {
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```.*?```text\n(.*?)```")
	for _, path := range []string{"../docs/sources.md", "../docs/annotations.md"} {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		examples := example.FindAllStringSubmatch(string(page), -1)
		if len(examples) == 0 || len(examples) != strings.Count(string(page), "```yaml") {
			t.Errorf("%s: not every block of YAML has its records", path)
		}
		for _, e := range examples {
			var got []string
			for _, line := range describe(desired(t, fromManifests(t, source.Options{Sources: source.Names(), Accelerators: &outside{}}, e[1]))) {
				_, record, _ := strings.Cut(strings.TrimSuffix(line, " yields"), " ")
				got = append(got, record)
			}
			slices.Sort(got)
			if difference := diff(e[2], got); difference != "" {
				t.Errorf("%s: -want +got:\n%s", path, difference)
			}
		}
		for _, name := range source.Names() {
			if strings.HasSuffix(path, "sources.md") && !strings.Contains(string(page), "`"+name+"`") {
				t.Errorf("%s does not mention the source %s", path, name)
			}
		}
	}
}
