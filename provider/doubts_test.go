package provider

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// outage is a back end with one zone, which lists one name a page. A write takes effect and then
// fails, and while down is set so does every listing of records.
type outage struct {
	content
	down bool
}

var errDown = errors.New("the service is down")

func (o *outage) Zones(context.Context) ([]endpoint.Zone, error) {
	return []endpoint.Zone{{ID: "Z1", Name: "example.com"}}, nil
}

func (o *outage) Records(_ context.Context, _ string, query Query) (Page, error) {
	if o.down {
		return Page{}, errDown
	}
	var page Page
	for name := range o.names.NamesFrom(query.From.Name) {
		if page.Sets != nil {
			page.Next.Name = name
			break
		}
		page.Sets = o.at(name)
	}
	return page, nil
}

func (o *outage) Fit(groups [][]endpoint.Edit) int { return len(groups) }

func (o *outage) Apply(_ context.Context, _ string, edits []endpoint.Edit) error {
	o.commit(edits)
	return errDown
}

func TestDoubtsStayBoundedInAnOutage(t *testing.T) {
	for name, c := range map[string]struct{ newEachPass, mostDoubts, names int }{
		"the same names": {newEachPass: 0, mostDoubts: 1000, names: 1000},
		"ever new names": {newEachPass: 1000, mostDoubts: maxDoubts, names: 12000},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				backEnd := &outage{content: newContent(endpoint.Name.Compare, 1)}
				m := NewMemory(backEnd)
				if err := m.ReadAll(t.Context(), nil); err != nil {
					t.Fatal(err)
				}
				z := m.zone("Z1")
				backEnd.down = true
				for pass := range 12 {
					writes := make([]endpoint.Write, 1000)
					for i := range writes {
						name := endpoint.Name(fmt.Sprintf("n%05d.example.com", pass*c.newEachPass+i))
						writes[i] = endpoint.Write{Name: name, Edits: []endpoint.Edit{{New: &endpoint.RecordSet{Name: name, Type: endpoint.A}}}}
					}
					m.Send(t.Context(), "Z1", writes, time.Now(), nil)
					m.loadZone(t.Context(), z)
					if got := len(z.doubts.names); got > c.mostDoubts {
						t.Fatalf("%d names are in doubt after pass %d", got, pass)
					}
				}
				backEnd.down = false
				m.loadZone(t.Context(), z)
				if z.count != c.names || !z.doubts.none() {
					t.Errorf("%d of %d names were found after the outage, and %d are in doubt", z.count, c.names, len(z.doubts.names))
				}
			})
		})
	}
}
