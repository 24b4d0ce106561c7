package controller_test

import (
	"context"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/provider"
)

func TestFreezeAndItsEndAreNotAcknowledgedBeforeTheyAreStored(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		stop := r.Start()
		store.Slow(5 * time.Second)
		impatient, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		if r.Controller.FreezeFor(impatient, "") == nil {
			t.Error("the freeze was acknowledged")
		}
		r.Sleep(time.Minute)
		time.AfterFunc(time.Second, func() { stop(provider.ErrAbort) })
		if r.Controller.Resume(r.Context()) == nil {
			t.Error("the end of the freeze was acknowledged")
		}
	})
}

func TestDeleteOfOneAddressFamilyIsCountedOnce(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Options.Plan.MaxDeletes = new(2)
		r.Services(2, "192.0.2.1")
		r.Service("web", www, "192.0.2.1,2001:db8::1")
		r.Put("cdn.example.com AAAA alias www.example.com Z1")
		r.Start()
		r.Delete("web")
		r.Sleep(15 * time.Minute)
		wantCounts(r, 4, 0)
		before := store.Writes()
		r.Sleep(15 * time.Minute)
		if n := store.Writes() - before; n > 0 {
			t.Errorf("an idle controller wrote to the store %d times", n)
		}
	})
}

func TestDeleteWhoseReplyIsLostIsJournalledWhateverBecomesOfItsMarker(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState()
		r.Service("web", www, "192.0.2.1")
		r.Start()
		onWrites(r, emulator.LostReply)
		r.AWS.OnCommit(func(emulator.Commit) {
			r.AWS.OnCommit(nil)
			r.Put("a-www.example.com TXT 300 <other web>")
		})
		r.Delete()
		r.Sleep(20 * time.Minute)
		wantHistory(r, "create www.example.com written", "delete www.example.com written")
	})
}
