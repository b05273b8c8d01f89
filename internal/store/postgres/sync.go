package postgres

import (
	"context"
	"errors"
	"runtime"
	"time"

	"nearby/internal/store"
)

var (
	errClosed = errors.New("the store is closed")
	errSlow   = errors.New("the change log was not read in time")
)

// round is one reading of the change log, shared by all who arrived before it began.
type round struct {
	done chan struct{}
	outcome
}

type outcome struct {
	// read is why the followers could not be told of every change.
	read error
	// repair is why a follower that had missed a change is still stale.
	repair error
}

// Sync implements store.DB. Concurrent callers share one query.
func (db *DB) Sync(ctx context.Context) error { return db.BeginSync()(ctx) }

// BeginSync implements store.DB.
func (db *DB) BeginSync() func(context.Context) error {
	r := db.feed.ask()
	return func(ctx context.Context) error {
		o := db.feed.await(ctx, r)
		if o.read != nil {
			return store.Unreadable(o.read)
		}
		return o.repair
	}
}

// ask returns a round that begins after the call.
func (f *feed) ask() *round {
	r := f.next.Load()
	select {
	case f.wanted <- struct{}{}:
	default:
	}
	return r
}

func (f *feed) await(ctx context.Context, r *round) outcome {
	select {
	case <-r.done:
		return r.outcome
	default:
	}
	limit := time.NewTimer(f.db.timing.sync)
	defer limit.Stop()
	select {
	case <-r.done:
		return r.outcome
	case <-limit.C:
		return outcome{read: errSlow}
	case <-ctx.Done():
		return outcome{read: ctx.Err()}
	}
}

// run makes a round whenever one is wanted, or none has been for a while.
func (f *feed) run(life context.Context) {
	idle := time.NewTimer(f.db.timing.poll)
	defer idle.Stop()
	for {
		select {
		case <-f.wanted:
			runtime.Gosched() // the requests that are ready to run can then share this round
		case <-idle.C:
		case <-life.Done():
			last := f.next.Load()
			last.read = errClosed
			close(last.done)
			return
		}
		// Whoever has asked by now is served by this round.
		select {
		case <-f.wanted:
		default:
		}
		r := f.next.Swap(&round{done: make(chan struct{})})
		f.turn <- struct{}{}
		if r.read = f.check(life); r.read == nil && f.followers.Stale() {
			r.repair = f.db.View(life, f.followers.Repair)
		}
		<-f.turn
		close(r.done)
		idle.Reset(f.db.timing.poll)
	}
}
