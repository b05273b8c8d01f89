package store

import (
	"bytes"
	"context"
	"slices"
)

const (
	pruneScanRows   = 2000
	pruneDeleteRows = 200
)

// Prune deletes the rows in r for which expired is true, and returns how many.
// It works in short transactions, and judges each row again as it deletes it, so
// a row that was renewed meanwhile stays. Expired must have no other effect.
// A Limit bounds the rows examined.
func Prune[T any](ctx context.Context, db DB, table Table[T], r Range, expired func(key []byte, row T) bool) (int, error) {
	deleted := 0
	for left := r.Limit; ; {
		batch := r
		if batch.Limit = pruneScanRows; r.Limit > 0 {
			batch.Limit = min(left, pruneScanRows)
		}
		var due [][]byte
		var last []byte
		seen := 0
		err := db.View(ctx, func(tx Reader) error {
			return table.Scan(tx, batch, func(key []byte, row T) error {
				seen++
				last = append(last[:0], key...)
				if expired(key, row) {
					due = append(due, bytes.Clone(key))
				}
				return nil
			})
		})
		if err != nil {
			return deleted, err
		}
		for keys := range slices.Chunk(due, pruneDeleteRows) {
			n, err := deleteExpired(ctx, db, table, keys, expired)
			if err != nil {
				return deleted, err
			}
			deleted += n
		}
		if left -= seen; seen < batch.Limit || left == 0 {
			return deleted, nil
		}
		r.After = last
	}
}

func deleteExpired[T any](ctx context.Context, db DB, table Table[T], keys [][]byte, expired func([]byte, T) bool) (deleted int, err error) {
	err = db.Update(ctx, func(w Writer) error {
		deleted = 0
		values, err := w.Get(table.Name(), keys...)
		if err != nil {
			return err
		}
		for i, value := range values {
			if value == nil {
				continue
			}
			row, err := table.Decode(value)
			if err != nil {
				return err
			}
			if !expired(keys[i], row) {
				continue
			}
			if err := table.Delete(w, keys[i]); err != nil {
				return err
			}
			deleted++
		}
		return nil
	})
	return deleted, err
}
