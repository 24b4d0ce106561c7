//go:build e2e

package configmap

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/testing/child"
	"github.com/zonekeel/zonekeel/internal/testing/kubetest"
)

// place is a namespace of the real API server that one test has to itself. Its methods are about the document "state".
type place struct {
	*testing.T
	cluster   *kubetest.Cluster
	namespace string
	// store is the administrator's, with the prefix "dns".
	store *Store
}

func TestOnTheAPIServer(t *testing.T) {
	cluster := kubetest.Start(t)
	for name, test := range map[string]func(*place){
		"round-trip":         roundTrip,
		"conditional-writes": conditionalWrites,
		"rival-writers":      rivalWriters,
		"denial":             denial,
		"missing-namespace":  missingNamespace,
		"broken-link":        brokenLink,
		"size-limit":         sizeLimit,
		"many-held-names":    manyHeldNames,
		"full-journal":       fullJournal,
	} {
		t.Run(name, func(t *testing.T) {
			cluster.Apply(t, "apiVersion: v1\nkind: Namespace\nmetadata: {name: "+name+"}")
			p := &place{T: t, cluster: cluster, namespace: name}
			p.store = p.open(cluster.Config)
			test(p)
		})
	}
}

func (p *place) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *place) open(config *rest.Config) *Store {
	p.Helper()
	store, err := New(config, p.namespace, "dns")
	p.must(err)
	return store
}

func (p *place) get() state.Document {
	p.Helper()
	d, err := p.store.Get(p.Context(), "state")
	p.must(err)
	return d
}

// put returns the document with its new revision.
func (p *place) put(d state.Document) state.Document {
	p.Helper()
	var err error
	d.Revision, err = p.store.Put(p.Context(), "state", d)
	p.must(err)
	return d
}

func (p *place) wantStored(want state.Document) {
	p.Helper()
	if diff := cmp.Diff(want, p.get()); diff != "" {
		p.Errorf("the document (-want +got):\n%s", diff)
	}
}

// wantError checks that err names the ConfigMap dns-state, and is of the kind. A nil kind is neither a conflict nor a denial.
func (p *place) wantError(what string, err, kind error) {
	p.Helper()
	if err == nil || !strings.Contains(err.Error(), "ConfigMap "+p.namespace+"/dns-state") {
		p.Fatalf("%s: got %v, want an error that names the ConfigMap", what, err)
	}
	for _, known := range []error{state.ErrConflict, state.ErrDenied} {
		if errors.Is(err, known) != errors.Is(kind, known) {
			p.Errorf("%s: got %v, want an error of the kind %v", what, err, kind)
		}
	}
}

func (p *place) configMaps() []corev1.ConfigMap {
	p.Helper()
	var list corev1.ConfigMapList
	p.must(p.store.request("GET").Do(p.Context()).Into(&list))
	return list.Items
}

func roundTrip(p *place) {
	p.wantStored(state.Document{})
	first := p.put(state.Document{Header: `{"version":1}`, Body: []byte{0, 0xff, 0x1f, 0x8b}})
	p.wantStored(first)
	second := p.put(state.Document{Revision: first.Revision, Header: `{"reason":"größer"}`})
	p.wantStored(second)

	// Argo CD and Helm take an object for their own by a label or an annotation, and the garbage collector by its owner.
	object := p.configMaps()[0]
	ourLabels := map[string]string{"app.kubernetes.io/managed-by": "zonekeel"}
	if object.Name != "dns-state" || !maps.Equal(object.Labels, ourLabels) || len(object.Annotations)+len(object.OwnerReferences) > 0 {
		p.Errorf("the ConfigMap has the metadata %+v", object.ObjectMeta)
	}

	other, err := New(p.cluster.Config, p.namespace, "other")
	p.must(err)
	if d, err := other.Get(p.Context(), "state"); err != nil || d.Exists() {
		p.Errorf("another deployment's store has %+v, %v", d, err)
	}
}

func conditionalWrites(p *place) {
	first := p.put(state.Document{Header: "first"})
	second := p.put(state.Document{Revision: first.Revision, Header: "second"})

	_, err := p.store.Put(p.Context(), "state", state.Document{Header: "a second create"})
	p.wantError("a second create", err, state.ErrConflict)
	_, err = p.store.Put(p.Context(), "state", first)
	p.wantError("an outdated update", err, state.ErrConflict)
	p.wantStored(second)

	p.must(p.store.request("DELETE").Name("dns-state").Do(p.Context()).Error())
	_, err = p.store.Put(p.Context(), "state", second)
	p.wantError("an update after a delete", err, state.ErrConflict)
	p.wantStored(state.Document{})

	again := p.put(state.Document{Header: "made again"})
	_, err = p.store.Put(p.Context(), "state", second)
	p.wantError("an update of an earlier ConfigMap of that name", err, state.ErrConflict)
	p.wantStored(again)
}

func rivalWriters(p *place) {
	const writers, turns = 4, 10
	var running sync.WaitGroup
	for range writers {
		running.Go(func() {
			for range turns {
				if err := addOne(p.Context(), p.store); err != nil {
					p.Error(err)
				}
			}
		})
	}
	running.Wait()
	if got := p.get().Header; got != strconv.Itoa(writers*turns) {
		p.Errorf("the count is %s, want %d", got, writers*turns)
	}
}

// addOne raises the count in a document's header, and starts over after a conflict.
func addOne(ctx context.Context, store *Store) error {
	for {
		d, err := store.Get(ctx, "state")
		if err != nil {
			return err
		}
		count, _ := strconv.Atoi(d.Header) // A missing document counts as 0.
		d.Header = strconv.Itoa(count + 1)
		if _, err := store.Put(ctx, "state", d); !errors.Is(err, state.ErrConflict) {
			return err
		}
	}
}

const readOnly = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: dns, namespace: %[1]s}
rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [dns-state], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: dns, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: dns}
subjects: [{kind: ServiceAccount, name: dns, namespace: %[1]s}]`

func denial(p *place) {
	config, _ := p.cluster.ServiceAccount(p.T, p.namespace, "dns")
	account := p.open(config)
	_, err := account.Get(p.Context(), "state")
	p.wantError("a read", err, state.ErrDenied)
	_, err = account.Put(p.Context(), "state", state.Document{Header: "new"})
	p.wantError("a create", err, state.ErrDenied)

	stored := p.put(state.Document{Header: "first"})
	p.cluster.Apply(p.T, fmt.Sprintf(readOnly, p.namespace))
	child.Eventually(p.T, func() error {
		_, err := account.Get(p.Context(), "state")
		return err
	})
	_, err = account.Put(p.Context(), "state", state.Document{Revision: stored.Revision, Header: "second"})
	p.wantError("an update", err, state.ErrDenied)
	p.wantStored(stored)
}

func missingNamespace(p *place) {
	p.namespace = "not-created"
	p.store = p.open(p.cluster.Config)
	p.wantStored(state.Document{})
	_, err := p.store.Put(p.Context(), "state", state.Document{Header: "new"})
	p.wantError("a create", err, state.ErrDenied)
}

// A failure must pass neither for an empty state nor for a denial, after which a controller may go on without the store.
func brokenLink(p *place) {
	stored := p.put(state.Document{Header: "first"})
	proxy := p.cluster.Proxy(p.T, p.cluster.Config)
	store := p.open(proxy.Config)
	for name, fault := range map[string]kubetest.Fault{
		"an unavailable server": kubetest.Refuse(http.StatusServiceUnavailable, 0),
		"an expired token":      kubetest.Refuse(http.StatusUnauthorized, 0),
		"a proxy's own 404":     notFoundPage,
	} {
		proxy.Break(fault)
		_, err := store.Get(p.Context(), "state")
		p.wantError("a read from "+name, err, nil)
		_, err = store.Put(p.Context(), "state", stored)
		p.wantError("a write to "+name, err, nil)
	}
}

func notFoundPage(w http.ResponseWriter, r *http.Request, _ <-chan struct{}) bool {
	http.NotFound(w, r)
	return true
}

func sizeLimit(p *place) {
	// A document may take up to 1 MB, and a ConfigMap 1 MiB.
	largest := p.put(state.Document{Header: strings.Repeat("h", 1000), Body: make([]byte, 999_000)})
	_, err := p.store.Put(p.Context(), "state", state.Document{Revision: largest.Revision, Header: "h", Body: make([]byte, 1<<20)})
	p.wantError("a write that is too large", err, nil)
	p.wantStored(largest)
}
