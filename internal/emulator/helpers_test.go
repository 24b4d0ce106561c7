package emulator

import (
	"encoding/xml"
	"io"
	"net/http"
	"strings"
	"testing"
)

func newZone(t testing.TB, options Options, seed string) (*Server, *Zone) {
	t.Helper()
	s := New(options)
	z := s.AddZone(ZoneConfig{ID: "Z1", Name: "x.com"})
	if err := z.Seed(seed); err != nil {
		t.Fatal(err)
	}
	return s, z
}

func send(t testing.TB, s *Server, key, method, path, body string) (*http.Response, error) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, Endpoint+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if key != "" {
		r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+key+"/20000101/us-east-1/route53/aws4_request")
	}
	return s.RoundTrip(r)
}

// ask returns the status and the reply, with XML's escapes for quotes undone.
func ask(t testing.TB, s *Server, key, method, path, body string) (int, string) {
	t.Helper()
	response, err := send(t, s, key, method, path, body)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, strings.NewReplacer("&#39;", "'", "&#34;", `"`).Replace(string(text))
}

func get(t testing.TB, s *Server, path string) (int, string) {
	t.Helper()
	return ask(t, s, "key", http.MethodGet, apiVersion+path, "")
}

func postChanges(t testing.TB, s *Server, changes string) (int, string) {
	t.Helper()
	return ask(t, s, "key", http.MethodPost, apiVersion+"hostedzone/Z1/rrset/", "<R><ChangeBatch><Changes>"+changes+"</Changes></ChangeBatch></R>")
}

// change sends a batch to zone Z1. Each line is an action and a record set.
func change(t testing.TB, s *Server, lines string) (int, string) {
	t.Helper()
	var body strings.Builder
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		action, rest := cutWord(strings.TrimSpace(line))
		set, err := Parse(rest)
		if err != nil {
			t.Fatal(err)
		}
		if err := xml.NewEncoder(&body).EncodeElement(xmlChange{Action(action), writeSet(&set)}, xml.StartElement{Name: xml.Name{Local: "Change"}}); err != nil {
			t.Fatal(err)
		}
	}
	return postChanges(t, s, body.String())
}

func expect(t testing.TB, wantStatus int, wantText string) func(int, string) {
	return func(status int, text string) {
		t.Helper()
		if status != wantStatus || !strings.Contains(text, wantText) {
			t.Errorf("got %d %.600s\nwant %d with %q", status, text, wantStatus, wantText)
		}
	}
}

func repeat(n int, separator string, item func(int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}
