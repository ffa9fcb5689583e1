package pool

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A fake takes a second to open, and a second to close.
type fake struct {
	openErr       error
	done          chan struct{}
	obsolete      atomic.Bool
	opens, closes atomic.Int32
}

func (f *fake) Open(ctx context.Context) error {
	f.opens.Add(1)
	select {
	case <-time.After(time.Second):
		return f.openErr
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *fake) Done() <-chan struct{} { return f.done }
func (f *fake) Obsolete() bool        { return f.obsolete.Load() }

func (f *fake) Close() {
	time.Sleep(time.Second)
	f.closes.Add(1)
}

type world struct {
	*testing.T
	Pool[*fake]
}

func inBubble(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t}
		w.Shared = true
		defer w.Close()
		test(w)
	})
}

var (
	first  = Key{ID: "db", Caller: "first"}
	second = Key{ID: "db", Caller: "second"}
)

func (w *world) join(key Key) *Lease[*fake] {
	w.Helper()
	lease, err := w.Join(key, func() *fake { return &fake{done: make(chan struct{})} })
	if err != nil {
		w.Fatal(err)
	}
	return lease
}

func (w *world) open(key Key) *Lease[*fake] {
	w.Helper()
	lease := w.join(key)
	if err := lease.Wait(w.Context()); err != nil {
		w.Fatal(err)
	}
	return lease
}

// use returns the connection that one whole use of key got.
func (w *world) use(key Key, outcome Outcome) *fake {
	w.Helper()
	lease := w.open(key)
	lease.Release(outcome)
	return lease.Conn
}

func (w *world) wantCloses(conn *fake, want int32) {
	w.Helper()
	time.Sleep(sweepInterval + 2*time.Second)
	if got := conn.closes.Load(); got != want {
		w.Errorf("closed %d times, want %d", got, want)
	}
}

func TestCallersWhoArriveTogetherShareOneStart(t *testing.T) {
	inBubble(t, func(w *world) {
		conns := make(chan *fake)
		for range 20 {
			go func() { conns <- w.use(first, Served) }()
		}
		conn := <-conns
		for range 19 {
			if other := <-conns; other != conn {
				w.Error("a caller got another connection")
			}
		}
		if opens := conn.opens.Load(); opens != 1 {
			w.Errorf("opened %d times", opens)
		}
	})
}

func TestCallerWhoGivesUpDoesNotDiscardTheStart(t *testing.T) {
	inBubble(t, func(w *world) {
		ctx, cancel := context.WithTimeout(w.Context(), 900*time.Millisecond)
		defer cancel()
		start, impatient := time.Now(), w.join(first)
		if err := impatient.Wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
			w.Fatalf("got %v", err)
		}
		impatient.Release(Inconclusive)
		if conn := w.use(first, Served); conn != impatient.Conn || time.Since(start) != time.Second {
			w.Errorf("the start was repeated: it took %v", time.Since(start))
		}
	})
}

func TestFailedStartIsClosedAndNotReused(t *testing.T) {
	inBubble(t, func(w *world) {
		failed := w.join(first)
		failed.Conn.openErr = errors.New("no")
		if err := failed.Wait(w.Context()); !errors.Is(err, failed.Conn.openErr) {
			w.Fatalf("got %v", err)
		}
		if w.use(first, Served) == failed.Conn {
			w.Error("the failed connection was reused")
		}
		failed.Release(Inconclusive)
		w.wantCloses(failed.Conn, 1)
	})
}

func TestRetiredConnectionOutlastsItsCalls(t *testing.T) {
	for name, retire := range map[string]func(*world, *fake){
		"dropped":      func(w *world, _ *fake) { w.Drop("db") },
		"new settings": func(w *world, _ *fake) { w.use(Key{ID: "db", Settings: "new"}, Served) },
		"lost":         func(w *world, _ *fake) { w.use(first, Lost) },
		"removed":      func(_ *world, conn *fake) { conn.obsolete.Store(true) },
		"ended":        func(_ *world, conn *fake) { close(conn.done) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(w *world) {
				busy := w.open(first)
				retire(w, busy.Conn)
				w.wantCloses(busy.Conn, 0)
				if w.use(first, Served) == busy.Conn {
					w.Error("a retired connection was handed out")
				}
				busy.Release(Served)
				w.wantCloses(busy.Conn, 1)
			})
		})
	}
}

func TestRemovedConnectionClosesWithoutBeingNamed(t *testing.T) {
	inBubble(t, func(w *world) {
		// The sweep stops with the last connection, and has to start again.
		for range 2 {
			conn := w.use(first, Served)
			w.wantCloses(conn, 0)
			conn.obsolete.Store(true)
			w.wantCloses(conn, 1)
			time.Sleep(2 * sweepInterval)
		}
	})
}

func TestAnotherCallerGetsACopyOnlyInASharedPool(t *testing.T) {
	for shared, closes := range map[bool]int32{true: 0, false: 1} {
		inBubble(t, func(w *world) {
			w.Shared = shared
			conn := w.use(first, Served)
			if others := w.open(second).Others; shared != (len(others) == 1 && others[0] == conn) {
				w.Errorf("shared: %v, others: %v", shared, others)
			}
			w.wantCloses(conn, closes)
		})
	}
}

func TestCopyThatWasUsedLongestAgoMakesRoom(t *testing.T) {
	inBubble(t, func(w *world) {
		kept, oldest := w.use(first, Served), w.use(second, Served)
		for i := range maxCopies - 1 {
			time.Sleep(time.Second)
			w.use(first, Served)
			w.use(Key{ID: "db", Caller: fmt.Sprint(i)}, Served)
		}
		w.wantCloses(oldest, 1)
		w.wantCloses(kept, 0)
	})
}

func TestCrashesSpaceOutStartsUntilOneServes(t *testing.T) {
	inBubble(t, func(w *world) {
		var delays []time.Duration
		for _, outcome := range []Outcome{Crashed, Crashed, Crashed, Served, Crashed, Crashed} {
			w.Drop("db")
			start := time.Now()
			w.use(first, outcome)
			delays = append(delays, time.Since(start)-time.Second)
		}
		if got, want := fmt.Sprint(delays), "[0s 0s 125ms 250ms 0s 0s]"; got != want {
			w.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestDropCanWaitForTheClose(t *testing.T) {
	inBubble(t, func(w *world) {
		busy := w.open(first)
		time.AfterFunc(time.Minute, func() { busy.Release(Served) })
		if err := w.Drop("")(w.Context()); err != nil || busy.Conn.closes.Load() != 1 {
			w.Errorf("got %v with the connection still open", err)
		}
	})
}

func TestCloseEndsEverythingAndWaits(t *testing.T) {
	inBubble(t, func(w *world) {
		busy, opening, neverAwaited := w.open(first), w.join(second), w.join(Key{ID: "other"})
		failed := make(chan error, 1)
		go func() { failed <- opening.Wait(w.Context()) }()
		synctest.Wait()
		w.Close()
		for _, lease := range []*Lease[*fake]{busy, opening, neverAwaited} {
			if lease.Conn.closes.Load() != 1 {
				w.Error("Close returned before a connection had closed")
			}
		}
		if _, err := w.Join(first, nil); !errors.Is(err, ErrClosed) || !errors.Is(<-failed, context.Canceled) {
			w.Errorf("got %v", err)
		}
	})
}

func TestBusySinceSeesOnlyEarlierUses(t *testing.T) {
	inBubble(t, func(w *world) {
		earlier := w.open(first)
		moment := time.Now()
		time.Sleep(time.Second)
		w.open(first)
		asker := w.open(first)
		if !asker.BusySince(moment) {
			w.Error("the earlier use was missed")
		}
		earlier.Release(Served)
		if asker.BusySince(moment) {
			w.Error("a later use was counted")
		}
	})
}
