package bolt

import (
	"context"
	"fmt"
	"os"

	"nearby/internal/store"
)

// Snapshot writes one consistent state of the store to a new store file at path,
// which holds no deleted bytes. Readers and writers go on. A file that is already
// at path is replaced only once the new one is whole.
func (db *DB) Snapshot(ctx context.Context, path string) error {
	// The locks are compared because a compaction can replace the store's file at any time.
	own, ownErr := os.Stat(db.path + lockSuffix)
	if target, err := os.Stat(path + lockSuffix); err == nil && ownErr == nil && os.SameFile(own, target) {
		return fmt.Errorf("write a snapshot to %s: that is the store itself", path)
	}
	if err := writeFile(path, func(d *draft) error { return db.copyRows(ctx, d) }); err != nil {
		return store.NotSaved(fmt.Errorf("write a snapshot to %s: %w", path, err))
	}
	return nil
}

// copyRows writes one consistent state of the store into d.
func (db *DB) copyRows(ctx context.Context, d *draft) error {
	return db.view(ctx, func(r *reader) error {
		return r.eachRow(func(bucket string, key, value []byte) error {
			if db.closed.Load() {
				return errClosed
			}
			return d.put(bucket, key, value)
		})
	})
}
