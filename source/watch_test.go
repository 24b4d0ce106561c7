package source_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/zonekeel/zonekeel/source"
)

// scripted stands in for an API server that misbehaves in ways that a real one cannot be made to.
type scripted struct {
	list func(*http.Request) []byte
	// streams receives the writing end of each watch.
	streams chan *io.PipeWriter
	lists   atomic.Int32
	// from is the resource version at which the latest watch started.
	from atomic.Value
}

func (s *scripted) RoundTrip(r *http.Request) (*http.Response, error) {
	reader, writer := io.Pipe()
	if r.URL.Query().Has("watch") {
		s.from.Store(r.URL.Query().Get("resourceVersion"))
		go func() {
			<-r.Context().Done()
			writer.CloseWithError(r.Context().Err())
		}()
		s.streams <- writer
	} else {
		s.lists.Add(1)
		body := s.list(r)
		go func() {
			_, _ = writer.Write(body)
			writer.CloseWithError(r.Context().Err())
		}()
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: reader}, nil
}

func watchScripted(tb testing.TB, list func(*http.Request) []byte) (*scripted, *source.Watcher) {
	tb.Helper()
	s := &scripted{list: list, streams: make(chan *io.PipeWriter, 100)}
	w, err := source.FromCluster(tb.Context(), &rest.Config{Host: "http://127.0.0.1", Transport: s, Timeout: time.Hour}, source.Options{Sources: []string{"service"}})
	if err != nil {
		tb.Fatal(err)
	}
	return s, w
}

func numbered(i int, version string) corev1.Service {
	return corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprint("s", i), Namespace: "default", ResourceVersion: version, UID: types.UID(fmt.Sprintf("%036d", i)),
			Annotations: map[string]string{expand("@hostname"): fmt.Sprint("s", i, ".example.com")},
		},
		Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, ClusterIP: "10.96.100.100", Ports: []corev1.ServicePort{{Name: "https", Port: 443}}},
		Status: corev1.ServiceStatus{LoadBalancer: corev1.LoadBalancerStatus{Ingress: []corev1.LoadBalancerIngress{
			{Hostname: fmt.Sprintf("v%s-%016d.elb.us-east-1.amazonaws.com", version, i)},
		}}},
	}
}

// pages serves so many Services as protobuf, in pages of the size asked for.
func pages(total int) func(*http.Request) []byte {
	return func(r *http.Request) []byte {
		from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
		list := corev1.ServiceList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}
		for i := from; i < min(from+limit, total); i++ {
			list.Items = append(list.Items, numbered(i, "1"))
		}
		if from+limit < total {
			list.Continue = strconv.Itoa(from + limit)
		}
		raw, _ := list.Marshal()
		envelope, _ := (&kuberuntime.Unknown{Raw: raw}).Marshal()
		return append([]byte("k8s\x00"), envelope...)
	}
}

func send(stream io.Writer, kind string, object any) {
	_ = json.NewEncoder(stream).Encode(map[string]any{"type": kind, "object": object})
}

func TestListingIsPaged(t *testing.T) {
	// The pages have 500, 2000, 2000 and 1 Services.
	server, w := watchScripted(t, pages(4501))
	if got := len(desired(t, w).Endpoints); got != 4501 || server.lists.Load() != 4 {
		t.Errorf("got %d endpoints from %d pages, want 4501 from 4", got, server.lists.Load())
	}
}

func TestPageWithAGarbledObjectIsAnOutage(t *testing.T) {
	for _, name := range []string{"s3", "s1200"} {
		_, w := watchScripted(t, func(r *http.Request) []byte {
			// The name of one object claims to be longer than its metadata.
			field := append([]byte{0x0a, byte(len(name))}, name...)
			garbled := append([]byte{0x0a, 0xff}, name...)
			return bytes.Replace(pages(1201)(r), field, garbled, 1)
		})
		expect(t, w, "outage service service/: cannot list services: an object cannot be read...")
	}
}

func TestCutStreamIsResumedAndExpiredOneRelisted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, w := watchScripted(t, pages(1))
		expect(t, w, "service/default/s0 s0.example.com CNAME v1-...")
		stream := <-server.streams
		send(stream, "MODIFIED", numbered(0, "2"))
		expectChange(t, w, true)
		send(stream, "BOOKMARK", corev1.Service{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "3"}})
		stream.CloseWithError(io.ErrUnexpectedEOF)

		stream = <-server.streams
		expectChange(t, w, false)
		expect(t, w, "service/default/s0 s0.example.com CNAME v2-...")
		if server.lists.Load() != 1 || server.from.Load() != "3" {
			t.Fatalf("resumed from %v after %d listings, want from 3 after 1", server.from.Load(), server.lists.Load())
		}

		send(stream, "ERROR", metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Code: http.StatusGone, Reason: metav1.StatusReasonExpired})
		expectChange(t, w, false)
		<-server.streams
		expectChange(t, w, true)
		expect(t, w, "service/default/s0 s0.example.com CNAME v1-...")
	})
}

func TestAnswerThatIsNoListIsAnOutage(t *testing.T) {
	for _, body := range []string{"", "{}", "<html>Sign in</html>", "k8s\x00\x12\x7f", `{"kind": "Service", "metadata": {"resourceVersion": "1"}}`} {
		_, w := watchScripted(t, func(*http.Request) []byte { return []byte(body) })
		expect(t, w, "outage service service/: cannot list services: the answer is not a list...")
	}
}

func TestSilentServerIsAnOutageUntilItAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := make(chan struct{})
		_, w := watchScripted(t, func(r *http.Request) []byte {
			<-gate
			return pages(0)(r)
		})
		expect(t, w, "outage service service/: cannot list services: the API server has not answered yet")
		close(gate)
		expectChange(t, w, true)
		expect(t, w, "")
	})
}

func TestViewIsProvenInTheBackgroundOrFailsAfter90Seconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hanging atomic.Bool
		mended := make(chan struct{})
		server, w := watchScripted(t, func(r *http.Request) []byte {
			if hanging.Load() {
				<-mended
			}
			return pages(1)(r)
		})
		const web = "service/default/s0 s0.example.com CNAME v1-...\n"
		expect(t, w, web)
		for range 600 {
			time.Sleep(time.Second)
			if age := time.Since(w.ProvenAt()); age > 46*time.Second {
				t.Fatalf("a healthy view is %s old", age)
			}
		}
		expectChange(t, w, false)
		if got := server.lists.Load(); got != 14 {
			t.Errorf("got %d lists in ten minutes, want the first and one for each 45 seconds", got)
		}

		hanging.Store(true)
		began := time.Now()
		err := w.Prove(t.Context(), began)
		if err == nil || !strings.Contains(err.Error(), "services") || time.Since(began) != 10*time.Second {
			t.Errorf("got %v after %s, want an error about services after 10s", err, time.Since(began))
		}
		time.Sleep(time.Until(w.ProvenAt().Add(89 * time.Second)))
		expectChange(t, w, false)
		time.Sleep(time.Second)
		expectChange(t, w, true)
		expect(t, w, web+"outage service service/: cannot show that the view of services is current: the last proof is more than 90 seconds old...")
		close(mended)
		expectChange(t, w, true)
		expect(t, w, web)
	})
}

func TestOverlappingProofsShareOneRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, w := watchScripted(t, pages(1))
		desired(t, w)
		time.Sleep(time.Second)
		since := time.Now()
		var group errgroup.Group
		for range 20 {
			group.Go(func() error { return w.Prove(t.Context(), since) })
		}
		err := group.Wait()
		time.Sleep(time.Second)
		if err := errors.Join(err, w.Prove(t.Context(), since)); err != nil || server.lists.Load() != 2 {
			t.Errorf("got %v after %d lists, want a proof after the first list and one more", err, server.lists.Load())
		}
	})
}

// headlessWith serves one headless Service, and the given answer for Pods.
func headlessWith(pods []byte) func(*http.Request) []byte {
	return func(r *http.Request) []byte {
		items := ""
		switch {
		case strings.HasSuffix(r.URL.Path, "/pods"):
			return pods
		case strings.HasSuffix(r.URL.Path, "/services"):
			items = expand(`{"metadata": {"name": "mq", "namespace": "a", "annotations": {"@hostname": "mq.test"}}, "spec": {"clusterIP": "None"}}`)
		}
		return []byte(`{"metadata": {"resourceVersion": "1"}, "items": [` + items + `]}`)
	}
}

func TestUnreadPodsAreNotNoPods(t *testing.T) {
	_, w := watchScripted(t, headlessWith(nil))
	expect(t, w, `
		outage service service/: cannot list pods...
		service/a/mq Pending: waiting for the list of pods
		service/a/mq mq.test waits: waiting for the list of pods`)
}

// heap returns the live heap in MiB.
func heap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkNeededPods measures what 20,000 Pods cost once a headless Service makes them needed.
func BenchmarkNeededPods(b *testing.B) {
	pods := corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}, Items: make([]corev1.Pod, 20000)}
	for i := range pods.Items {
		p, app := &pods.Items[i], fmt.Sprint("app-", i/20)
		p.Name, p.Namespace, p.Spec.NodeName = fmt.Sprintf("%s-%010d", app, i), fmt.Sprint("team-", i/200), fmt.Sprint("node-", i%500)
		p.Labels = map[string]string{"app": app, "pod-template-hash": fmt.Sprintf("%010d", i/20), "tier": "web", "version": "v1"}
	}
	raw, _ := pods.Marshal()
	envelope, _ := (&kuberuntime.Unknown{Raw: raw}).Marshal()
	body := append([]byte("k8s\x00"), envelope...)
	for b.Loop() {
		before := heap()
		_, w := watchScripted(b, headlessWith(body))
		if d := desired(b, w); len(d.Outages) > 0 {
			b.Fatal(d.Outages)
		}
		b.ReportMetric(heap()-before, "live-MiB")
	}
}

// BenchmarkEndpoints measures one event, from the wire to the new full state.
func BenchmarkEndpoints(b *testing.B) {
	for _, total := range []int{1000, 10000, 100000} {
		b.Run(strconv.Itoa(total), func(b *testing.B) {
			before := heap()
			server, w := watchScripted(b, pages(total))
			desired(b, w)
			live, stream, version := heap()-before, <-server.streams, 1
			b.ReportAllocs()
			for b.Loop() {
				version++
				send(stream, "MODIFIED", numbered(0, strconv.Itoa(version)))
				<-w.Changed()
				if got := len(desired(b, w).Endpoints); got != total {
					b.Fatalf("got %d endpoints", got)
				}
			}
			b.ReportMetric(live, "live-MiB")
		})
	}
}
