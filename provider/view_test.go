package provider_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/provider"
	"github.com/zonekeel/zonekeel/provider/aws"
)

// wantDelta compares a delta with text such as "whole a b" or "a -b", where -b is a name that is gone.
func wantDelta(t *testing.T, view provider.View, since provider.Revision, want string) provider.Revision {
	t.Helper()
	delta := view.Since(since)
	slices.SortFunc(delta.Updates, func(a, b provider.Update) int { return a.Name.Compare(b.Name) })
	var words []string
	if delta.Whole {
		words = append(words, "whole")
	}
	for _, u := range delta.Updates {
		word := strings.TrimSuffix(string(u.Name), ".example.com")
		if len(u.Sets) == 0 {
			word = "-" + word
		}
		words = append(words, word)
	}
	if got := strings.Join(words, " "); got != want {
		t.Errorf("the delta is %q, want %q", got, want)
	}
	if rest := view.Since(delta.Revision); len(rest.Updates) > 0 {
		t.Errorf("the delta leaves %d updates for the next", len(rest.Updates))
	}
	return delta.Revision
}

func TestEachConsumerGetsWhatChangedSinceItsRevision(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackwards(unpaged, "ab")
		memory := running(t, b)
		view := memory.View("Z1")
		first := wantDelta(t, view, provider.Revision{}, "whole a b")

		wantSent(t, memory, "written written", change("a", "192.0.2.1", ""), change("c", "", "192.0.2.1"))
		second := wantDelta(t, view, first, "-a c")
		b.locked(func() { b.addresses[host("c")] = "203.0.113.1" })
		time.Sleep(time.Minute)
		third := wantDelta(t, view, second, "c")
		wantDelta(t, view, first, "-a c")

		time.Sleep(time.Minute)
		if wantDelta(t, view, third, "") != third {
			t.Error("an audit that found nothing changed the revision")
		}
	})
}

func TestRevisionOfAnEarlierLifeGetsTheWholeZone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackwards(unpaged, "ab")
		view := running(t, b).View("Z1")
		before := wantDelta(t, view, provider.Revision{}, "whole a b")
		b.locked(func() { b.gone = true })
		time.Sleep(time.Minute)
		wantDelta(t, view, before, "whole")
		wantDelta(t, view, provider.Revision{}, "whole")
		if view.Snapshot().HasRead(host("a")) {
			t.Error("a name of a zone that is gone counts as read")
		}
		b.locked(func() { b.gone = false })
		time.Sleep(time.Minute)
		wantDelta(t, view, before, "whole a b")
	})
}

func TestLogOfChangesIsBoundedByTheZone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := running(t, newBackwards(unpaged, "a"))
		view := memory.View("Z1")
		old := wantDelta(t, view, provider.Revision{}, "whole a")
		for range 600 {
			wantSent(t, memory, "written", change("b", "", "192.0.2.1"))
			wantSent(t, memory, "written", change("b", "192.0.2.1", ""))
		}
		recent := wantDelta(t, view, old, "whole a")

		writes := make([]endpoint.Write, 3000)
		for i := range writes {
			writes[i] = change(fmt.Sprint("n", i), "", "192.0.2.1")
		}
		memory.Send(t.Context(), "Z1", writes, time.Now(), nil)
		if delta := view.Since(recent); delta.Whole || len(delta.Updates) != len(writes) {
			t.Errorf("after a bulk create the delta has %d names, and Whole is %t", len(delta.Updates), delta.Whole)
		}
	})
}

func TestNamesThatHaveBeenReadWhileAZoneLoads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackwards(byThrees, "acegikmoq")
		b.failFrom = host("k") // the second page
		memory := running(t, b)
		wantRead := func(want string) {
			t.Helper()
			got := ""
			for letter := 'a'; letter <= 'r'; letter++ {
				if memory.View("Z1").Snapshot().HasRead(host(string(letter))) {
					got += string(letter)
				}
			}
			if got != want {
				t.Errorf("%q have been read, want %q", got, want)
			}
		}
		wantRead("lmnopqr")

		// An unread name is not taken for an empty one, so this write is not even tried.
		wantSent(t, memory, "replan", change("g", "", "192.0.2.2"))
		b.wantRequests(t, 3, 0)
		wantRead("bcdefg" + "lmnopqr")

		b.locked(func() { b.failFrom = "" })
		time.Sleep(time.Minute)
		wantRead("abcdefghijklmnopqr")
	})
}

func TestWildcardIsReadOnlyIfBothOrdersAgree(t *testing.T) {
	for name, wrap := range map[string]func(*aws.Provider) provider.Provider{
		"as stated":  func(p *aws.Provider) provider.Provider { return p },
		"by default": func(p *aws.Provider) provider.Provider { return struct{ provider.Provider }{p} },
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				// As itself, "*" sorts before the digits, and as its escape after them.
				updates(r, "%03d", 400)
				pages := 0
				r.AWS.OnRequest(func(req emulator.Request) emulator.Fault {
					if req.Operation == emulator.ListResourceRecordSets {
						pages++
					}
					if pages > 1 {
						return emulator.ServerError
					}
					return emulator.NoFault
				})
				memory := provider.NewMemory(wrap(account(r, aws.Options{})))
				if memory.ReadAll(r.Context(), nil) == nil {
					t.Fatal("the second page was read")
				}
				view := memory.View("Z1")
				for label, want := range map[string]bool{"000": true, "000x": true, "399": false, "*": false} {
					if view.Snapshot().HasRead(host(label)) != want {
						t.Errorf("HasRead(%s) is %t", label, !want)
					}
				}
				if got := view.Capabilities().Name; got != "Route 53" {
					t.Errorf("the back end is %q", got)
				}
			})
		})
	}
}

func TestViewHasTheCapabilitiesThatItsBackEndStates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := running(t, newBackwards(unpaged, "")).View("Z1").Capabilities()
		if got.Name != "Backwards" || got.Aliases {
			t.Errorf("got %+v", got)
		}
	})
}

func TestDeprecatedApplyAndUpdatesStillWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := running(t, newBackwards(unpaged, "ab"))
		if updates, whole := memory.Updates("Z1"); len(updates) != 2 || !whole {
			t.Errorf("the first call gave %v, %t", updates, whole)
		}
		write := change("a", "192.0.2.1", "")
		results := memory.Apply(t.Context(), "Z1", []provider.Write{{Name: write.Name, Edits: write.Edits, Sets: write.Sets}}, time.Now())
		updates, whole := memory.Updates("Z1")
		if results[0].Status != endpoint.Written || whole || len(updates) != 1 || updates[0].Name != write.Name {
			t.Errorf("the write gave %v, and then came %v, %t", results, updates, whole)
		}
	})
}
