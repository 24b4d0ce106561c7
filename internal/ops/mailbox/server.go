package mailbox

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/wait"
)

const (
	// offerLife is how long after its offer a leader may take a letter.
	offerLife = 5 * time.Second
	// handlerTime is how long a request may take to be carried out.
	handlerTime = 50 * time.Second
	// stepTime is how long a leader waits for a write of a letter, or for its client to collect a part.
	stepTime = 15 * time.Second
	// farewellTime is how long a leader that stops goes on with the answers that it owes.
	farewellTime = 2 * time.Second
	// idleRead is the longest time between two reads. They find the letters that a broken watch misses.
	idleRead = 10 * time.Second
	// failedReadPause is short, because a letter may be waiting that the read was to find.
	failedReadPause = time.Second
	// The pauses before the next watch, after one that has ended and after one that has failed.
	watchPause, failedWatchPause = time.Second, idleRead
)

// Store is a [state.Store] that tells of changes.
type Store interface {
	state.Store
	// Watch calls changed if the document exists, and whenever it changes, until ctx or the connection ends.
	Watch(ctx context.Context, name string, changed func()) error
}

// Server is the leader's side of the mailbox. It creates the documents that a client writes, and then
// writes nothing while no letter comes.
type Server struct {
	Store Store
	// Handle carries a request out, and returns the answer. Several calls may run at once.
	Handle func(ctx context.Context, request []byte) []byte
	// Leads returns an error if another process may be leading by now.
	Leads func() error

	identity string
	// busy has the ids of the letters that are being dealt with.
	busy sync.Map
}

// Run serves until ctx ends. It returns early, with an error, only if it is not allowed to read the document.
func (s *Server) Run(ctx context.Context) error {
	s.identity = rand.Text()
	var work sync.WaitGroup
	defer work.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	wake := make(chan struct{}, 1)
	isFirstRead := true
	for ctx.Err() == nil {
		d, err := read(ctx, s.Store)
		if errors.Is(err, state.ErrDenied) {
			return err
		}
		if err == nil && (isFirstRead || d.revision == "") && s.Leads() == nil {
			// A store that fails is reported by the controller, and a client may create the documents itself.
			_ = state.Reserve(ctx, s.Store)
		}
		for id, l := range d.Letters {
			// What an earlier leader has left is ours to finish. Later on, such a letter is that of
			// a process which runs beside this one without an election.
			if l.Stage == asked || l.Leader == s.identity || isFirstRead {
				s.begin(ctx, &work, id, l)
			}
		}
		if isFirstRead && err == nil {
			isFirstRead = false
			work.Go(func() { s.watch(ctx, wake) })
		}
		pause := idleRead
		if err != nil {
			pause = failedReadPause
		}
		wait.SleepUntilWoken(ctx, pause, wake)
	}
	return nil
}

func (s *Server) watch(ctx context.Context, wake chan<- struct{}) {
	for ctx.Err() == nil {
		pause := watchPause
		if s.Store.Watch(ctx, state.CommandsName, func() { wait.Signal(wake) }) != nil {
			pause = failedWatchPause
		}
		_ = wait.Sleep(ctx, pause)
	}
}

// begin deals with a letter on a goroutine of its own, unless one does so already.
func (s *Server) begin(ctx context.Context, work *sync.WaitGroup, id string, l letter) {
	if s.Leads() != nil {
		return
	}
	if _, isBusy := s.busy.LoadOrStore(id, true); isBusy {
		return
	}
	work.Go(func() {
		defer s.busy.Delete(id)
		// After a failure the letter stays, and a later read takes it up from the stage that it has.
		_ = s.serve(ctx, slot{store: s.Store, id: id}, l)
	})
}

func (s *Server) serve(ctx context.Context, at slot, l letter) error {
	replying, cancel := outlast(ctx, farewellTime)
	defer cancel()
	if !l.isOpen() {
		return s.abandon(replying, at, l)
	}
	request, err := state.Decompress(l.Data)
	if err != nil {
		return step(ctx, at, l, letter{})
	}
	l, err = s.take(ctx, at, l)
	if err != nil {
		return err
	}
	handling, stop := context.WithTimeout(ctx, handlerTime)
	defer stop()
	return reply(replying, at, l, state.Compress(s.Handle(handling, request)))
}

// outlast returns a context that ends some time after ctx does.
func outlast(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(by, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// take makes an offer, and takes the letter if its client confirms in time. If there is no reply it removes the letter.
func (s *Server) take(ctx context.Context, at slot, l letter) (letter, error) {
	valid, cancel := context.WithTimeout(ctx, offerLife)
	defer cancel()
	offer := l.next(offered, l.Data)
	offer.Leader = s.identity
	if err := at.move(valid, l, offer); err != nil {
		return l, err
	}
	l, err := at.awaitChange(valid, offer)
	if err != nil {
		return l, errors.Join(err, step(ctx, at, offer, letter{}))
	}
	if !l.is(offer.next(confirmed, nil)) {
		return l, errMoved
	}
	mine := l.next(taken, nil)
	if err := at.move(valid, l, mine); err != nil {
		return l, err
	}
	// The process may have been suspended since it wrote that.
	if deadline, _ := valid.Deadline(); time.Now().After(deadline) {
		return mine, context.DeadlineExceeded
	}
	return mine, s.Leads()
}

// abandon ends a letter that has been taken, and whose answer nobody is working on.
func (s *Server) abandon(ctx context.Context, at slot, l letter) error {
	isFinal := l.Stage == interrupted || l.Stage == answered && !l.More
	if !isFinal {
		last := l.next(interrupted, nil)
		last.Leader = s.identity
		if err := step(ctx, at, l, last); err != nil {
			return err
		}
		l = last
	}
	_, err := awaitClient(ctx, at, l)
	return err
}

// reply hands the answer over, one part at a time.
func reply(ctx context.Context, at slot, l letter, answer []byte) error {
	for {
		size := min(len(answer), partBytes)
		part := l.next(answered, answer[:size])
		answer = answer[size:]
		part.More = len(answer) > 0
		err := step(ctx, at, l, part)
		// If the reply to that write was lost, the client may have collected the part already.
		if err != nil && !errors.Is(err, errMoved) {
			return err
		}
		l, err = awaitClient(ctx, at, part)
		if err != nil || !l.is(part.next(collected, nil)) {
			return err
		}
	}
}

// awaitClient returns the letter once its client has moved it on. If the client does not, it removes the letter.
func awaitClient(ctx context.Context, at slot, l letter) (letter, error) {
	waiting, cancel := context.WithTimeout(ctx, stepTime)
	defer cancel()
	current, err := at.awaitChange(waiting, l)
	if err != nil {
		return current, errors.Join(err, step(ctx, at, l, letter{}))
	}
	return current, nil
}

// step is [slot.move] with a deadline. It writes nothing once ctx has ended.
func step(ctx context.Context, at slot, from, to letter) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, stepTime)
	defer cancel()
	return at.move(ctx, from, to)
}
