package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
)

// copying holds one row, naming the Copy that is filling the store, from before
// its first row is written until after its last.
const copying Table[string] = "store_copying"

var copyKey = []byte("run")

// A copy's transactions end at whichever of these comes first.
const (
	copyBatchRows  = 10_000
	copyBatchBytes = 4 << 20
)

// ErrNotEmpty means that the target of a Copy already holds data.
var ErrNotEmpty = errors.New("the target store is not empty")

// Copy fills the empty store to with one consistent state of from: every table
// and counter. If it is interrupted, Claim refuses the target until Copy has
// been run again, which starts afresh.
func Copy(ctx context.Context, from, to DB) error {
	return from.View(ctx, func(source Reader) error {
		if _, partial, err := copying.Get(source, copyKey); err != nil {
			return err
		} else if partial {
			return fmt.Errorf("the source: %w", ErrPartialCopy)
		}
		tables, err := source.Tables()
		if err != nil {
			return err
		}
		counters, err := source.Counters("")
		if err != nil {
			return err
		}
		run := copyRun{to: to, id: rand.Text()}
		if err := run.begin(ctx); err != nil {
			return err
		}
		for _, table := range tables {
			if err := run.fill(ctx, source, table); err != nil {
				return err
			}
		}
		return run.finish(ctx, counters)
	})
}

type copyRun struct {
	to DB
	id string
}

// begin marks the target, and clears what an earlier run left in it.
func (c copyRun) begin(ctx context.Context) error {
	var leftovers []Name
	err := c.to.Update(ctx, func(w Writer) error {
		_, partial, err := copying.Get(w, copyKey)
		if err != nil {
			return err
		}
		if leftovers, err = w.Tables(); err != nil {
			return err
		}
		counters, err := w.Counters("")
		if err != nil {
			return err
		}
		if !partial && len(leftovers)+len(counters) > 0 {
			return ErrNotEmpty
		}
		return copying.Put(w, copyKey, c.id)
	})
	for _, table := range leftovers {
		if err == nil && table != copying.Name() {
			err = c.clear(ctx, table)
		}
	}
	return err
}

func (c copyRun) clear(ctx context.Context, table Name) error {
	for rest := (Range{Limit: copyBatchRows}); ; {
		var keys [][]byte
		err := c.to.View(ctx, func(r Reader) error {
			return r.Scan(table, rest, func(key, _ []byte) error {
				keys = append(keys, append([]byte(nil), key...))
				return nil
			})
		})
		if err != nil || len(keys) == 0 {
			return err
		}
		rest.After = keys[len(keys)-1]
		err = c.update(ctx, func(w Writer) error {
			for _, key := range keys {
				if err := w.Delete(table, key); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

func (c copyRun) fill(ctx context.Context, source Reader, table Name) error {
	var keys, values [][]byte
	size := 0
	flush := func() error {
		err := c.update(ctx, func(w Writer) error {
			for i, key := range keys {
				if err := w.Put(table, key, values[i]); err != nil {
					return err
				}
			}
			return nil
		})
		keys, values, size = keys[:0], values[:0], 0
		return err
	}
	err := source.Scan(table, Range{}, func(key, value []byte) error {
		keys, values = append(keys, key), append(values, value)
		if size += len(key) + len(value); size < copyBatchBytes && len(keys) < copyBatchRows {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// finish writes the counters together with the mark's removal, so that a second
// run never adds to those of a first.
func (c copyRun) finish(ctx context.Context, counters map[string]int64) error {
	return c.update(ctx, func(w Writer) error {
		for name, n := range counters {
			if err := w.Add(name, n); err != nil {
				return err
			}
		}
		return copying.Delete(w, copyKey)
	})
}

// update writes to the target only while this run is the one that marked it.
func (c copyRun) update(ctx context.Context, write func(Writer) error) error {
	return c.to.Update(ctx, func(w Writer) error {
		id, _, err := copying.Get(w, copyKey)
		if err != nil {
			return err
		}
		if id != c.id {
			return errors.New("another copy into the same store has taken over")
		}
		return write(w)
	})
}
