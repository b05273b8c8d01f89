package postgres

import (
	"context"
	"maps"
	"slices"

	"nearby/internal/store"
)

// A transaction runs beside others until it has met this many conflicts, and then
// alone, where it can meet none. So a hot key makes writers queue, and never fail.
const (
	sharedAttempts = 2
	maxAttempts    = 10
)

const statementRows = 5000

const (
	putSQL = `
		WITH logged AS (
			INSERT INTO nearby_changes (tbl, keys) SELECT tbl, $2::bytea[] FROM nearby_followed WHERE tbl = $1)
		INSERT INTO nearby_rows SELECT $1, * FROM unnest($2::bytea[], $3::bytea[])
		ON CONFLICT (tbl, key) DO UPDATE SET value = excluded.value`
	deleteSQL = `
		WITH gone AS (
			DELETE FROM nearby_rows WHERE ctid = ANY (ARRAY(
				SELECT (SELECT ctid FROM nearby_rows WHERE tbl = $1 AND key = k) FROM unnest($2::bytea[]) AS k))
			RETURNING key)
		INSERT INTO nearby_changes (tbl, keys)
		SELECT tbl, ARRAY(SELECT key FROM gone) FROM nearby_followed WHERE tbl = $1 AND EXISTS (SELECT FROM gone)`
	addSQL = `INSERT INTO nearby_counts SELECT * FROM unnest($1::bytea[], $2::bigint[])`
)

// Update implements store.DB. Writes are sent together with the commit, so a
// transaction that only writes takes one round trip.
func (db *DB) Update(ctx context.Context, write func(store.Writer) error) error {
	w, err := db.commit(ctx, write)
	if err != nil {
		return err
	}
	for table := range w.rows {
		if db.feed.follows(table) {
			if err := db.feed.await(ctx, db.feed.ask()).read; err != nil {
				return store.NotSaved(err)
			}
			break
		}
	}
	return nil
}

// commit runs write until it commits or fails, and returns its last run.
func (db *DB) commit(ctx context.Context, write func(store.Writer) error) (*writer, error) {
	if err := db.take(ctx, db.writers); err != nil {
		return nil, store.NotSaved(err)
	}
	defer func() { <-db.writers }()
	for attempt := 1; ; attempt++ {
		w := &writer{tx: tx{ctx: ctx, db: db, begin: beginShared}, rows: map[store.Name]map[string][]byte{}}
		if attempt > sharedAttempts {
			w.begin = beginAlone
		}
		refusal, failure := w.run(write)
		switch {
		case failure == nil:
			return w, refusal
		case !conflict(failure) || attempt == maxAttempts:
			return nil, store.NotSaved(failure)
		}
	}
}

// take waits for room in tokens.
func (db *DB) take(ctx context.Context, tokens chan<- struct{}) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, db.timing.call)
	defer cancel()
	select {
	case tokens <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// writer holds writes back until the commit, or until a query has to see them.
type writer struct {
	tx
	// rows has an entry for each table written to, with the values not yet queued. Nil deletes.
	rows   map[store.Name]map[string][]byte
	deltas map[string]int64
}

// run returns the function's own error, and the storage's.
func (w *writer) run(write func(store.Writer) error) (refusal, failure error) {
	defer w.end()
	if err := write(w); err != nil || w.err != nil {
		return err, w.err
	}
	w.flush()
	if w.conn == nil && len(w.queued) == 0 {
		return nil, nil
	}
	return nil, w.commit()
}

func (w *writer) Put(table store.Name, key, value []byte) error {
	if err := store.CheckRow(key, value); err != nil {
		return err
	}
	w.set(table, key, value)
	return nil
}

func (w *writer) Delete(table store.Name, key []byte) error {
	w.set(table, key, nil)
	return nil
}

func (w *writer) set(table store.Name, key, value []byte) {
	if w.rows[table] == nil {
		w.rows[table] = map[string][]byte{}
	}
	w.rows[table][string(key)] = value
}

func (w *writer) Add(counter string, delta int64) error {
	if err := store.CheckKey([]byte(counter)); err != nil {
		return err
	}
	if w.deltas == nil {
		w.deltas = map[string]int64{}
	}
	w.deltas[counter] += delta
	return nil
}

func (w *writer) Get(table store.Name, keys ...[]byte) ([][]byte, error) {
	values := make([][]byte, len(keys))
	var missing [][]byte
	var places []int
	for i, key := range keys {
		var held bool
		if values[i], held = w.rows[table][string(key)]; !held {
			missing, places = append(missing, key), append(places, i)
		}
	}
	stored, err := w.tx.Get(table, missing...)
	if err != nil {
		return nil, err
	}
	for i, value := range stored {
		values[places[i]] = value
	}
	return values, nil
}

func (w *writer) Scan(table store.Name, r store.Range, visit func(key, value []byte) error) error {
	w.flushTable(table)
	return w.tx.Scan(table, r, visit)
}

func (w *writer) Counters(prefix string) (map[string]int64, error) {
	w.flushCounters()
	return w.tx.Counters(prefix)
}

func (w *writer) Tables() ([]store.Name, error) {
	w.flush()
	return w.tx.Tables()
}

// flush queues the writes in order of table and key. Transactions then take their
// row locks in one order, and do not deadlock, which takes a second to detect.
func (w *writer) flush() {
	for _, table := range slices.Sorted(maps.Keys(w.rows)) {
		w.flushTable(table)
	}
	w.flushCounters()
}

func (w *writer) flushTable(table store.Name) {
	rows := w.rows[table]
	for sorted := slices.Sorted(maps.Keys(rows)); len(sorted) > 0; {
		deleting := rows[sorted[0]] == nil
		var keys, values [][]byte
		for _, key := range sorted[:min(len(sorted), statementRows)] {
			if (rows[key] == nil) != deleting {
				break
			}
			keys, values = append(keys, []byte(key)), append(values, rows[key])
		}
		sorted = sorted[len(keys):]
		if deleting {
			w.queue(deleteSQL, string(table), keys)
		} else {
			w.queue(putSQL, string(table), keys, values)
		}
	}
	clear(rows)
}

func (w *writer) flushCounters() {
	if len(w.deltas) == 0 {
		return
	}
	var names [][]byte
	var deltas []int64
	for name, delta := range w.deltas {
		names, deltas = append(names, []byte(name)), append(deltas, delta)
	}
	w.queue(addSQL, names, deltas)
	clear(w.deltas)
}
