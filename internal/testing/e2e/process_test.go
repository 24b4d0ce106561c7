//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/zonekeel/zonekeel/internal/testing/child"
)

// everySecond is for tests that wait for passes in which nothing is to happen.
const everySecond = "--interval=1s"

// process is a running zonekeel.
type process struct {
	*child.Process
	s *scene
}

// start runs a controller as the cluster's administrator.
func (s *scene) start(args ...string) *process {
	s.Helper()
	return s.startWith(child.Options{}, args...)
}

// startWith adds the usual flags unless args has them. The interval is so long that only events
// can explain a change. The state is stored in the scene's namespace, so that no two tests share it.
func (s *scene) startWith(options child.Options, args ...string) *process {
	s.Helper()
	for _, usual := range []string{
		"--namespace=$NS", "--policy=sync", "--txt-owner-id=e2e", "--interval=1h", "--delete-delay=0s", "--min-event-sync-interval=100ms",
		"--leader-elect-namespace=$NS",
	} {
		name, _, _ := strings.Cut(usual, "=")
		if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, name+"=") }) {
			args = append(args, usual)
		}
	}
	return s.startExactly(options, args...)
}

func (s *scene) startExactly(options child.Options, args ...string) *process {
	s.Helper()
	options.Path, options.Endpoint, options.Args = binary, s.endpoint, nil
	options.Kubeconfig = cmp.Or(options.Kubeconfig, cluster.Kubeconfig)
	for _, arg := range args {
		options.Args = append(options.Args, s.expand(arg))
	}
	return &process{child.StartIn(s.T, options), s}
}

// command runs a command beside the controller, as kubectl exec would, and returns its output. It
// gets no usable cluster and no flags, so only the controller can answer.
func (p *process) command(wantCode int, args ...string) string {
	p.s.Helper()
	return p.s.startExactly(child.Options{Socket: p.Options.Socket, Kubeconfig: "/dev/null"}, args...).awaitExit(wantCode)
}

// awaitExit returns the output.
func (p *process) awaitExit(want int) string {
	p.s.Helper()
	p.s.await("the process to exit", p.Exited())
	if got := p.ExitCode(); got != want {
		p.s.Fatalf("got exit status %d, want %d", got, want)
	}
	return p.Output()
}

// stop returns the output.
func (p *process) stop() string {
	p.s.Helper()
	p.s.must(p.Signal(syscall.SIGTERM))
	return p.awaitExit(0)
}

// lines returns the lines of the output that have all the parts.
func (p *process) lines(parts ...string) (found []string) {
	for line := range strings.Lines(p.Output()) {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, p.s.expand(part)) }) {
			found = append(found, line)
		}
	}
	return found
}

func (p *process) awaitLog(parts ...string) {
	p.s.Helper()
	p.s.eventually(func() error {
		if len(p.lines(parts...)) == 0 {
			return fmt.Errorf("no log line has %q", parts)
		}
		return nil
	})
}

func (p *process) wantLines(want int, parts ...string) {
	p.s.Helper()
	if found := p.lines(parts...); len(found) != want {
		p.s.Errorf("got %d log lines with %q, want %d:\n%s", len(found), parts, want, strings.Join(found, ""))
	}
}

// page waits until the path answers 200.
func (p *process) page(path string) (body string) {
	p.s.Helper()
	p.s.eventually(func() (err error) { body, err = p.Get(p.s.Context(), path); return err })
	return body
}

func (p *process) awaitReady() {
	p.s.Helper()
	p.page("/readyz")
}

// awaitUnready waits until /readyz fails for the reason, and checks that the process counts as alive even so.
func (p *process) awaitUnready(reason string) {
	p.s.Helper()
	p.s.eventually(func() error {
		body, err := p.Get(p.s.Context(), "/readyz")
		if err == nil || !strings.Contains(body, p.s.expand(reason)) {
			return fmt.Errorf("/readyz says %q, want a failure with %q", body, reason)
		}
		return nil
	})
	p.page("/healthz")
}

func (p *process) metric(name string, labels ...string) (value float64) {
	p.s.Helper()
	p.s.eventually(func() (err error) { value, err = p.Metric(p.s.Context(), name, labels...); return err })
	return value
}

func (p *process) awaitMetric(want float64, name string, labels ...string) {
	p.s.Helper()
	p.s.eventually(func() error {
		if got := p.metric(name, labels...); got != want {
			return fmt.Errorf("%s%v is %v, want %v", name, labels, got, want)
		}
		return nil
	})
}

func (p *process) awaitAbove(limit float64, name string, labels ...string) {
	p.s.Helper()
	p.s.eventually(func() error {
		if got := p.metric(name, labels...); got <= limit {
			return fmt.Errorf("%s%v is %v, want more than %v", name, labels, got, limit)
		}
		return nil
	})
}

func (p *process) awaitVerdicts(want float64, verdict string) {
	p.s.Helper()
	p.awaitMetric(want, "zonekeel_names", `verdict="`+verdict+`"`)
}

// awaitPasses returns when whole passes have run since the call, so that what has not happened by
// then is not merely late.
func (p *process) awaitPasses() {
	p.s.Helper()
	p.awaitAbove(p.metric("zonekeel_passes_total")+2, "zonekeel_passes_total")
}
