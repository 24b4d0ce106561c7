package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/wait"
	"github.com/zonekeel/zonekeel/provider"
)

const (
	// storeSpacing is the shortest time between two rounds, unless something waits for the second.
	storeSpacing = time.Second
	// A round that stores entries of the journal sends up to 256 KiB. Where nothing but the entries of writes
	// that have been made calls for rounds, entryBurst may follow each other, and then one in each entrySpacing.
	entryBurst   = 10
	entrySpacing = 5 * time.Second
	// longestStoreBackoff is the longest time between two rounds that fail.
	longestStoreBackoff = 10 * time.Second
	// The first pass waits for the freeze and the pins to be read, for at most loadRounds and loadPatience.
	loadRounds   = 3
	loadPatience = 7 * time.Second
	// catchUpPatience is how long a pass waits for one more attempt to read them.
	catchUpPatience = 3 * time.Second
	// lastRoundTime is how long a controller that stops may take to store what is left.
	lastRoundTime = 5 * time.Second
)

var (
	errNotRead    = errors.New("deletes are held, because the stored state has not been read yet")
	errSlow       = errors.New("deletes are held until the stored state has answered")
	errNotLeading = errors.New("this controller is not making passes")
	errNoStore    = errors.New("the state is not stored")
)

// keeper keeps the store equal to the freeze, the zones' safety state and the journal. It works in
// rounds, on a goroutine of its own, so nothing waits for the store unless it asks to.
type keeper struct {
	// saver makes the rounds. Only the keeper's goroutine uses it, or a standby's.
	saver    *saver
	interval time.Duration
	// replan is called when the store begins or ceases to hold the deletes, and when its holds change.
	replan func()
	// wake says that there is something to store, and hurry that something waits for it.
	wake, hurry chan struct{}
	// entered says that the journal has entries for which nothing waits. entryPace spaces their rounds.
	entered   chan struct{}
	entryPace *rate.Limiter

	mu sync.Mutex
	// noted is the latest ticket, and stored the latest whose changes are in the store.
	noted, stored ticket
	// begun and ended count the rounds. roundEnded is closed and replaced at the end of each.
	begun, ended int
	roundEnded   chan struct{}
	latest       round
	running      bool
	// mustReread says that the next round is to read the store, whenever the last one did.
	mustReread bool
	// isSlow says that an update has had to wait for the round that is under way.
	isSlow bool
}

// ticket stands for all the changes that had been made when it was handed out.
type ticket uint64

// round is how one round has gone.
type round struct {
	// err holds the deletes.
	err error
	// unread says that the freeze or the pins may yet be read, so that even a create or an update may be wrong.
	unread bool
	// loaded says that the zones' state has been read.
	loaded bool
	// holds has, sorted, the names in each zone whose holds are stored.
	holds map[string][]endpoint.Name
	// orders counts the orders to freeze or resume that have been stored.
	orders int
	// store is where the state is. notStored says why that is only the memory.
	store     state.Store
	notStored error
}

func newKeeper(s *saver, interval time.Duration, replan func()) *keeper {
	k := &keeper{
		saver:      s,
		interval:   interval,
		replan:     replan,
		wake:       make(chan struct{}, 1),
		hurry:      make(chan struct{}, 1),
		entered:    make(chan struct{}, 1),
		entryPace:  rate.NewLimiter(rate.Every(entrySpacing), entryBurst),
		roundEnded: make(chan struct{}),
		latest:     round{store: s.store, notStored: s.notStored},
	}
	if s.notStored == nil {
		k.latest.err = errNotRead
		k.latest.unread = true
	}
	return k
}

func (k *keeper) latestRound() round {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.latest
}

// failure returns why the latest round has failed, or nil.
func (k *keeper) failure() error {
	if err := k.latestRound().err; !errors.Is(err, errNotRead) {
		return err
	}
	return nil
}

// holdsDeletes returns why a plan may have no deletes, or nil.
func (k *keeper) holdsDeletes() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.isSlow && k.latest.err == nil {
		return errSlow
	}
	return k.latest.err
}

// noteSlow holds the deletes until the round that is under way has ended.
func (k *keeper) noteSlow() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.begun > k.ended {
		k.isSlow = true
		k.replan()
	}
}

// note is called after a change, to have it stored soon.
func (k *keeper) note() ticket {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.noted++
	wait.Signal(k.wake)
	return k.noted
}

// noteEntries is called after the journal has been told what became of a write. That is stored within entrySpacing.
func (k *keeper) noteEntries() { wait.Signal(k.entered) }

// await has the ticket's changes stored at once. It returns when they are, or when a whole round has failed to store them.
func (k *keeper) await(ctx context.Context, t ticket) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	nextRound := k.begun + 1
	for k.stored < t {
		if !k.running {
			return errNotLeading
		}
		if k.ended >= nextRound {
			return k.latest.err
		}
		wait.Signal(k.hurry)
		if err := k.awaitRound(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitRound lets go of the lock until a round or ctx has ended.
func (k *keeper) awaitRound(ctx context.Context) error {
	ended := k.roundEnded
	k.mu.Unlock()
	defer k.mu.Lock()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// awaitLoad returns when the stored state has been read, or when waiting longer would hold up creates and updates.
func (k *keeper) awaitLoad(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, loadPatience)
	defer cancel()
	k.mu.Lock()
	defer k.mu.Unlock()
	for k.latest.unread && k.ended < loadRounds && k.awaitRound(ctx) == nil {
		continue
	}
}

// catchUp tries once more to read a state that was unreachable or denied. It is called when the source
// has come back, because the store is in the same cluster, and may have a freeze against what the source says.
func (k *keeper) catchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, catchUpPatience)
	defer cancel()
	k.mu.Lock()
	defer k.mu.Unlock()
	isUnknown := func() bool { return k.latest.unread || errors.Is(k.latest.notStored, state.ErrDenied) }
	if !isUnknown() {
		return
	}
	k.mustReread = true
	wait.Signal(k.hurry)
	nextRound := k.begun + 1
	for isUnknown() && k.ended < nextRound && k.awaitRound(ctx) == nil {
		continue
	}
}

// start makes rounds until stop is called, which stores what is left. The end of ctx stops the
// rounds only if its cause is [provider.ErrAbort], since the writes in flight are still to be journalled.
func (k *keeper) start(ctx context.Context) (stop func() error) {
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	aborted := func() bool { return errors.Is(context.Cause(ctx), provider.ErrAbort) }
	stopWatching := context.AfterFunc(ctx, func() {
		if aborted() {
			cancel()
		}
	})
	k.setRunning(true)
	var rounds sync.WaitGroup
	rounds.Go(func() { k.run(running) })
	return func() error {
		defer k.setRunning(false)
		stopWatching()
		last, cancelLast := context.WithTimeout(running, lastRoundTime)
		defer cancelLast()
		err := k.await(last, k.note())
		cancel()
		rounds.Wait()
		return err
	}
}

// followFreeze takes the place of the rounds on a standby, which writes nothing. It reads the freeze
// every second, so that the standby knows of it even if the store fails when it takes over.
func (k *keeper) followFreeze(ctx context.Context) {
	for ctx.Err() == nil {
		read, cancel := context.WithTimeout(ctx, storeTimeout)
		_, err := k.saver.readFreeze(read)
		cancel()
		k.noteStandbyRead(err)
		pause := storeSpacing
		if errors.Is(err, state.ErrDenied) {
			pause = max(k.interval, pause)
		}
		_ = wait.Sleep(ctx, pause)
	}
}

// noteStandbyRead shows whether the state would be only in memory if this standby took over.
// The leader reports every other failure of the store.
func (k *keeper) noteStandbyRead(err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.latest.notStored = k.saver.notStored
	if k.saver.mayDoWithout(err) {
		k.latest.notStored = fmt.Errorf("%w: %w", errNoStore, err)
	}
}

func (k *keeper) setRunning(running bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.running = running
	k.wakeWaiters()
}

// wakeWaiters needs the lock.
func (k *keeper) wakeWaiters() {
	close(k.roundEnded)
	k.roundEnded = make(chan struct{})
}

func (k *keeper) run(ctx context.Context) {
	var nextRead time.Time
	failures := 0
	denials := 0
	for ctx.Err() == nil {
		// Reading again finds what a person or another process has done to the store.
		reread := failures > 0 || !time.Now().Before(nextRead)
		if reread {
			nextRead = time.Now().Add(max(k.interval, storeSpacing))
		}
		if err := k.makeRound(ctx, reread); err != nil {
			failures++
			k.pause(ctx, provider.Backoff(storeSpacing, longestStoreBackoff, failures), nil)
			continue
		}
		failures = 0
		// A denial at the start often passes in seconds, so the first reads come sooner.
		if reread && errors.Is(k.latestRound().notStored, state.ErrDenied) {
			denials++
			nextRead = time.Now().Add(provider.Backoff(storeSpacing, max(k.interval, storeSpacing), denials))
		}
		k.rest(ctx, time.Until(nextRead))
	}
}

// rest waits until there is a reason for another round, and at most for so long after the spacing.
func (k *keeper) rest(ctx context.Context, longest time.Duration) {
	if k.pause(ctx, storeSpacing, nil) {
		return
	}
	select {
	case <-k.hurry:
	case <-k.wake:
	case <-ctx.Done():
	case <-time.After(longest):
	case <-k.entered:
		turn := k.entryPace.Reserve()
		k.pause(ctx, turn.Delay(), k.wake)
		// A round that has come early for another reason does not use up the turn.
		if turn.Delay() > 0 {
			turn.Cancel()
		}
	}
}

// pause waits for the time to pass or for wake, and reports whether something that waits has cut it short.
func (k *keeper) pause(ctx context.Context, d time.Duration, wake <-chan struct{}) (hurried bool) {
	select {
	case <-k.hurry:
		return true
	case <-wake:
	case <-ctx.Done():
	case <-time.After(d):
	}
	return false
}

func (k *keeper) makeRound(ctx context.Context, reread bool) error {
	k.mu.Lock()
	k.begun++
	covers := k.noted
	reread = reread || k.mustReread
	k.mustReread = false
	k.mu.Unlock()

	result := k.saver.round(ctx, reread)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if result.err != nil {
		result.err = fmt.Errorf("deletes are held, because the stored state cannot be used: %w", result.err)
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	if result.err == nil {
		k.stored = covers
	}
	usableChanged := (result.err == nil) != (k.latest.err == nil) || errors.Is(k.latest.err, errNotRead)
	if usableChanged || k.isSlow || result.loaded != k.latest.loaded || !maps.EqualFunc(result.holds, k.latest.holds, slices.Equal) {
		k.replan()
	}
	k.latest = result
	k.isSlow = false
	k.ended++
	k.wakeWaiters()
	return result.err
}
