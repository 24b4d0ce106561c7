package aws_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/provider"
	"github.com/zonekeel/zonekeel/provider/aws"
)

const (
	zoneID    = "Z1"
	secretKey = "a-secret-access-key"
	otherRole = "arn:aws:iam::222222222222:role/dns"
)

func newServer(options emulator.Options) (*emulator.Server, *emulator.Zone) {
	server := emulator.New(options)
	return server, server.AddZone(emulator.ZoneConfig{ID: zoneID, Name: "x.com"})
}

func newProviders(t testing.TB, options aws.Options) []*aws.Provider {
	t.Helper()
	providers, err := aws.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return providers
}

// inMemory needs no socket, for tests on a fake clock.
func inMemory(t testing.TB, server *emulator.Server, options aws.Options) *aws.Provider {
	t.Helper()
	options.Endpoint, options.Credentials = emulator.Endpoint, &aws.Credentials{AccessKeyID: "key", SecretAccessKey: secretKey}
	if options.HTTPClient == nil {
		options.HTTPClient = server.Client()
	}
	return newProviders(t, options)[0]
}

func overHTTP(t *testing.T, server *emulator.Server, options aws.Options) *aws.Provider {
	t.Helper()
	listener := httptest.NewServer(server)
	t.Cleanup(listener.Close)
	options.Endpoint, options.Credentials = listener.URL, &aws.Credentials{AccessKeyID: "key", SecretAccessKey: secretKey}
	return newProviders(t, options)[0]
}

func set(t testing.TB, line string) *endpoint.RecordSet {
	t.Helper()
	parsed, err := emulator.Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	return &parsed
}

func addresses(prefix string, n int) []endpoint.RecordSet {
	sets := make([]endpoint.RecordSet, n)
	for i := range sets {
		sets[i] = endpoint.RecordSet{Name: endpoint.Name(fmt.Sprintf("%s%d.x.com", prefix, i)), Type: endpoint.A, TTL: 60, Values: []string{"192.0.2.1"}}
	}
	return sets
}

func creates(prefix string, n int) (edits []endpoint.Edit) {
	for _, s := range addresses(prefix, n) {
		edits = append(edits, endpoint.Edit{New: &s})
	}
	return edits
}

func listAll(ctx context.Context, p *aws.Provider, query provider.Query) (sets []endpoint.RecordSet, err error) {
	for {
		page, err := p.Records(ctx, zoneID, query)
		sets = append(sets, page.Sets...)
		if query.From = page.Next; err != nil || page.Next == (provider.Position{}) {
			return sets, err
		}
	}
}

// zoneIDs returns the ids of the provider's zones, or the error.
func zoneIDs(t *testing.T, p *aws.Provider) string {
	zones, err := p.Zones(t.Context())
	if err != nil {
		return err.Error()
	}
	var ids []string
	for _, zone := range zones {
		ids = append(ids, zone.ID)
	}
	return strings.Join(ids, " ")
}

// failFirst injects a fault into the next n requests.
func failFirst(server *emulator.Server, n int64, fault emulator.Fault) {
	var seen atomic.Int64
	server.OnRequest(func(emulator.Request) emulator.Fault {
		if seen.Add(1) <= n {
			return fault
		}
		return emulator.NoFault
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}
