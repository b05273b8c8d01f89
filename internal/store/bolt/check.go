package bolt

import (
	"context"
	"fmt"

	"go.etcd.io/bbolt"

	"nearby/internal/store"
)

// Check reads the whole store, and verifies every row and then the tree of pages.
// Writers wait during the second part. Damage is reported as ErrDamaged.
func (db *DB) Check(ctx context.Context) error {
	if err := db.view(ctx, checkRows); err != nil {
		return err
	}
	if err := db.writing.take(ctx); err != nil {
		return store.Unreadable(err)
	}
	defer db.writing.release()
	return db.view(ctx, func(r *reader) error {
		faults := 0
		for range r.tx.Check(bbolt.WithKVStringer(unquoted{})) {
			faults++
		}
		if faults > 0 {
			return store.Unreadable(fmt.Errorf("%w: %d faults in its tree of pages", ErrDamaged, faults))
		}
		return nil
	})
}

// checkRows touches, under guard, all that bbolt's own check will. That runs on a
// goroutine of its own, where a memory fault could not be caught.
func checkRows(r *reader) error {
	err := r.eachRow(func(bucket string, key, _ []byte) error {
		values, err := r.get(bucket, key)
		if err == nil && values[0] == nil {
			return store.Unreadable(errDisorder)
		}
		return err
	})
	if err != nil {
		return err
	}
	err = guard(func() error {
		if s := r.tx.Cursor().Bucket().Stats(); int64(s.BranchAlloc+s.LeafAlloc) > r.tx.Size() {
			return fmt.Errorf("%w: its pages overlap", ErrDamaged)
		}
		return nil
	})
	if err != nil {
		return store.Unreadable(err)
	}
	return nil
}

// unquoted keeps bbolt from printing a key, whose damaged length may run off the file.
type unquoted struct{}

func (unquoted) KeyToString([]byte) string   { return "" }
func (unquoted) ValueToString([]byte) string { return "" }
