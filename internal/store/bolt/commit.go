package bolt

import (
	"context"
	"errors"
	"slices"
	"strings"

	"nearby/internal/store"
)

// groupChanges is the size past which a group takes no further function, which
// bounds the memory of a commit and the wait of those in it.
const groupChanges = 20_000

// request is one call of Update.
type request struct {
	ctx      context.Context
	write    func(store.Writer) error
	done     chan struct{}
	err      error
	panicked any
}

// Update implements store.DB. Whichever caller gets the turn commits for all who
// are waiting, so a lone writer waits for nobody and many share one sync.
func (db *DB) Update(ctx context.Context, write func(store.Writer) error) error {
	req := &request{ctx: ctx, write: write, done: make(chan struct{})}
	db.queueMu.Lock()
	db.queue = append(db.queue, req)
	db.queueMu.Unlock()

	for cancelled := ctx.Done(); ; {
		select {
		case <-req.done:
			if req.panicked != nil {
				panic(req.panicked)
			}
			return req.err
		case db.writing <- struct{}{}:
			db.lead(req)
		case <-cancelled:
			if db.withdraw(req) {
				return store.NotSaved(ctx.Err())
			}
			cancelled = nil
		}
	}
}

// withdraw takes a request out of the queue, unless it has already been started.
func (db *DB) withdraw(req *request) bool {
	db.queueMu.Lock()
	defer db.queueMu.Unlock()
	i := slices.Index(db.queue, req)
	if i >= 0 {
		db.queue = slices.Delete(db.queue, i, i+1)
	}
	return i >= 0
}

func (db *DB) takeQueue() []*request {
	db.queueMu.Lock()
	defer db.queueMu.Unlock()
	group := db.queue
	db.queue = nil
	return group
}

// lead commits the waiting requests, unless the last leader has done own, and
// gives up the turn.
func (db *DB) lead(own *request) {
	defer db.writing.release()
	select {
	case <-own.done:
		return
	default:
	}
	group := db.takeQueue()
	// The outcome stands if a function ends this goroutine, as a failing test does.
	failure := errors.New("the commit was abandoned")
	defer func() {
		for _, req := range group {
			if failure != nil {
				// Even a refusal is void, since it may rest on a write that was lost.
				req.err = store.NotSaved(failure)
			}
			close(req.done)
		}
	}()
	failure = db.commit(func(w *writer) {
		for i, req := range group {
			if len(w.changes) >= groupChanges {
				db.queueMu.Lock()
				db.queue = slices.Concat(group[i:], db.queue)
				db.queueMu.Unlock()
				group = group[:i]
				return
			}
			req.run(w)
		}
	})
}

// run calls the request's function, and takes back its writes unless it succeeds.
func (req *request) run(w *writer) {
	if err := req.ctx.Err(); err != nil {
		req.err = store.NotSaved(err)
		return
	}
	before := len(w.changes)
	defer func() {
		if req.panicked = recover(); req.panicked != nil || req.err != nil {
			w.undo(before)
		}
	}()
	w.ctx = req.ctx
	req.err = req.write(w)
}

// commit runs one write transaction, and tells the followers.
func (db *DB) commit(fill func(*writer)) error {
	if err := db.syncRename(); err != nil {
		return err
	}
	tx, err := db.begin(true)
	if err != nil {
		return err
	}
	defer guard(tx.Rollback) //nolint:errcheck // It fails only on a transaction that has ended.
	id := tx.ID()
	w := &writer{reader: reader{tx: tx}}
	fill(w)
	if w.broken != nil || len(w.changes) == 0 {
		return w.broken
	}
	if err = guard(tx.Commit); err == nil || db.visible(id) {
		db.publish(w.changes)
	}
	return err
}

// visible reports whether readers see a transaction. They can even though its
// commit failed, if only the last sync did.
func (db *DB) visible(id int) (seen bool) {
	_ = db.view(context.Background(), func(r *reader) error { // What cannot be read is not seen.
		seen = r.tx.ID() >= id
		return nil
	})
	return seen
}

func (db *DB) publish(changes []change) {
	for _, c := range changes {
		if db.changed != nil {
			db.changed[rowID{c.bucket, string(c.key)}] = struct{}{}
		}
		if table, ok := strings.CutPrefix(c.bucket, tablePrefix); ok {
			db.followers.Apply(store.Name(table), c.key, c.value)
		}
	}
	if db.followers.Stale() && !db.unsure.Load() {
		// The change is saved whatever comes of this. Sync reports a failure, and tries again.
		_ = db.repair(context.Background())
	}
}
