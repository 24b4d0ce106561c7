package statuspage

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/provider"
)

// markup would show as an element with the id "injected" if it were not escaped.
const markup = `"><b id="injected">`

// busy has n published names, two problems, and markup wherever users have a say.
func busy(n int) http.Handler {
	zone := endpoint.Zone{ID: "Z1", Name: "example.com", Account: markup}
	origin := &endpoint.Origin{Resource: markup}
	status := controller.Status{
		Leading: true, Frozen: true, Errors: []error{errors.New(markup)},
		Freeze: state.Freeze{At: time.Now(), Reason: markup}, NotStored: errors.New(markup),
		Zones: []controller.ZoneStatus{{
			ZoneStatus: provider.ZoneStatus{Zone: zone, Err: errors.New(markup)},
			Held:       []endpoint.Name{markup}, Pinned: []endpoint.Name{markup}, Retained: []endpoint.Name{markup},
		}},
		Recent: []controller.ZoneChange{{Zone: zone, At: time.Now(), Change: endpoint.Change{Name: markup, Records: []endpoint.RecordChange{
			{Origin: origin, Edit: endpoint.Edit{New: &endpoint.RecordSet{Type: endpoint.TXT, Values: []string{markup}}}},
		}}}},
	}
	for i := range n {
		e := &endpoint.Endpoint{Name: endpoint.Name(fmt.Sprintf("app-%05d.example.com", i)), Targets: []string{"192.0.2.1"}}
		e.Origin = &endpoint.Origin{Resource: fmt.Sprint("service/default/app-", i)}
		status.Desired.Endpoints = append(status.Desired.Endpoints, e)
		status.Verdicts = append(status.Verdicts, endpoint.Verdict{Name: e.Name, ZoneID: "Z1", Origin: e.Origin, Outcome: endpoint.Published})
	}
	status.Verdicts = append(status.Verdicts,
		endpoint.Verdict{Name: "xn--bcher-kva.example.net", Origin: origin, Outcome: endpoint.NoZone},
		endpoint.Verdict{Name: "zz.example.com", SetIdentifier: markup, ZoneID: "Z1", Origin: origin, Outcome: endpoint.Rejected, Detail: "Over quota " + markup})
	return New(Options{
		Status: func() controller.Status { return status }, OwnerID: markup,
		Budgets: func() []Budget { return []Budget{{Account: markup, Requests: 0.42}, {Account: "other"}} },
	})
}

func request(h http.Handler, method, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from the page", part)
		}
	}
}

func TestSearchAndPaging(t *testing.T) {
	h := busy(10_000)
	for query, want := range map[string]string{
		"":                              "10002 names, 100 shown from zz.example.com",
		"limit=1&page=2":                "10002 names, 1 shown from xn--bcher-kva.example.net",
		"page=101":                      "10002 names, 2 shown from app-09998.example.com",
		"page=9223372036854775807":      "10002 names",
		"verdict=published&limit=10000": "10000 names, 10000 shown from app-00000.example.com",
		"zone=Z1":                       "10001 names, 100 shown from zz.example.com",
		"q=APP-00042.Example.com.":      "1 names, 1 shown from app-00042.example.com",
		"q=default/app-9999":            "1 names, 1 shown from app-09999.example.com",
		"q=quota+rejected":              "1 names, 1 shown from zz.example.com",
		"q=b%C3%BCcher.example.net":     "1 names, 1 shown from xn--bcher-kva.example.net",
		"q=quota&verdict=Published":     "0 names",
	} {
		var doc document
		if err := json.Unmarshal(request(h, "GET", "/status.json?"+query).Body.Bytes(), &doc); err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		got := fmt.Sprint(doc.Names.Total, " names")
		if items := doc.Names.Items; len(items) > 0 {
			got += fmt.Sprint(", ", len(items), " shown from ", items[0].Name)
		}
		if got != want {
			t.Errorf("?%s: got %s, want %s", query, got, want)
		}
	}
	page := request(h, "GET", "/?q=app&page=2").Body.String()
	wantParts(t, page, `rel="prev" href="?q=app"`, `rel="next" href="?page=3&amp;q=app"`, "Page 2 of 100", "app-00100.example.com", "192.0.2.1")
	if len(page) > 100_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestUsersTextIsEscaped(t *testing.T) {
	const asked = "%22%3E%3Cb%20id=%22injected%22%3E"
	w := request(busy(1), "GET", "/?q="+asked)
	if page := w.Body.String() + request(busy(1), "GET", "/?zone="+asked).Body.String(); strings.Contains(page, "<b id") {
		t.Errorf("markup in the page:\n%s", page)
	}
	wantParts(t, w.Body.String(), "Over quota &#34;&gt;&lt;b", "Failing", "Writes are frozen", "1 delete held", "42%")
	wantParts(t, w.Body.String(), "Frozen since", "1 name pinned", "1 name retained", "only in memory")
	wantParts(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
}

func TestRefusals(t *testing.T) {
	h := busy(1)
	for line, want := range map[string]int{
		"POST /": 405, "GET /other": 404, "HEAD /": 200, "GET /?page=0": 400, "GET /?page=x": 400, "GET /?limit=0": 400,
		"GET /status.json?limit=10001": 400, "GET /?verdict=Fine": 400, "GET /?q=" + strings.Repeat("a", 301): 400,
	} {
		method, target, _ := strings.Cut(line, " ")
		if got := request(h, method, target).Code; got != want {
			t.Errorf("%s: got %d, want %d", line, got, want)
		}
	}
}

func TestFollowsAController(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		idle := New(Options{Status: r.Build(r.Context()).Status})
		wantParts(t, request(idle, "GET", "/").Body.String(), "Standing by", "none yet", "No zone is known")
		if doc := request(idle, "GET", "/status.json").Body.String(); strings.Count(doc, "null") != 1 {
			t.Errorf("only lastPass may be null:\n%s", doc)
		}

		r.Services(12, "192.0.2.1")
		r.Start()
		h := New(Options{Status: r.Controller.Status})
		r.Service("app-0", "app-0.example.com", "192.0.2.2")
		r.Sleep(5 * time.Second)
		wantParts(t, request(h, "GET", "/").Body.String(), "Running", "Published 12", "<del>300 192.0.2.1</del> 300 192.0.2.2", "<summary>5 more")
		r.Delete()
		r.Sleep(time.Minute)
		wantParts(t, request(h, "GET", "/").Body.String(), "12 deletes held", "zonekeel release", "Held 12")
		wantParts(t, request(h, "GET", "/status.json").Body.String(), `"leading": true`, `"lastSync": "`, `"ownedNames": 12`, `"heldDeletes": [`, `"recentChanges": [`)
	})
}

func TestSaysWhatARestartForgets(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		forgets := func() bool {
			page := request(New(Options{Status: r.Controller.Status}), "GET", "/").Body.String()
			return strings.Contains(page, "A restart or a change of leader forgets")
		}
		store := r.KeepState()
		stop := r.Start()
		if forgets() {
			t.Error("a stored state is called forgotten")
		}
		stop(nil)

		store.Fail(state.ErrDenied)
		go r.Build(r.Context()).Standby(r.Context())
		r.Sleep(time.Second)
		if !forgets() {
			t.Error("a standby that is denied the store does not say so")
		}
		r.Start()
		if !forgets() {
			t.Error("a leader that is denied the store does not say so")
		}
	})
}

func BenchmarkPage(b *testing.B) {
	h := busy(10_000)
	for _, target := range []string{"/", "/?q=app-09"} {
		b.Run(target, func(b *testing.B) {
			for b.Loop() {
				request(h, "GET", target)
			}
		})
	}
}
