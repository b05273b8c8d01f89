package bolt

import (
	"context"
	"errors"
	"fmt"
	"os"

	"go.etcd.io/bbolt"

	"nearby/internal/store"
)

// A compaction makes writers wait once this few rows remain to be caught up, or
// after this many rounds if they keep ahead of it.
const (
	finalRows     = 500
	catchUpRounds = 8
)

// Compact implements store.DB, by writing the live rows to a new file that then
// replaces the old. It needs free disk space for that file. Readers go on, and
// writers wait only while the last few changes are carried over.
func (db *DB) Compact(ctx context.Context) error {
	if err := db.compacting.take(ctx); err != nil {
		return store.NotSaved(err)
	}
	defer db.compacting.release()
	if err := db.compact(ctx); err != nil {
		return store.NotSaved(fmt.Errorf("compact: %w", err))
	}
	return nil
}

func (db *DB) compact(ctx context.Context) error {
	if db.closed.Load() {
		return errClosed
	}
	d, err := newDraft(db.path, db.Size())
	if err != nil {
		return err
	}
	defer d.discard()

	db.trackChanges(map[rowID]struct{}{})
	defer db.trackChanges(nil)
	if err := db.copyRows(ctx, d); err != nil {
		return err
	}
	for range catchUpRounds {
		if err := d.sync(); err != nil {
			return err
		}
		changed := db.trackChanges(map[rowID]struct{}{})
		if err := db.catchUp(ctx, d, changed); err != nil {
			return err
		}
		if len(changed) <= finalRows {
			break
		}
	}
	old, err := db.switchTo(ctx, d)
	if old != nil {
		// This waits for the old file's readers, with writers running again.
		err = errors.Join(err, old.Close())
	}
	return err
}

// trackChanges collects written rows in next from now on, and returns those collected so far.
func (db *DB) trackChanges(next map[rowID]struct{}) map[rowID]struct{} {
	db.writing <- struct{}{}
	defer db.writing.release()
	changed := db.changed
	db.changed = next
	return changed
}

// copyRows writes one consistent state of the store into d.
func (db *DB) copyRows(ctx context.Context, d *draft) error {
	return db.eachRow(ctx, d.put)
}

func (db *DB) eachRow(ctx context.Context, visit func(bucket string, key, value []byte) error) error {
	return db.view(ctx, func(r *reader) error {
		buckets, err := r.buckets()
		if err != nil {
			return err
		}
		for _, bucket := range buckets {
			err := r.scan(bucket, store.Range{}, func(key, value []byte) error {
				if db.closed.Load() {
					return errClosed
				}
				return visit(bucket, key, value)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// catchUp gives the changed rows their present values in d.
func (db *DB) catchUp(ctx context.Context, d *draft, changed map[rowID]struct{}) error {
	return db.view(ctx, func(r *reader) error {
		for row := range changed {
			key := []byte(row.key)
			values, err := r.get(row.bucket, key)
			if err != nil {
				return err
			}
			if err := d.put(row.bucket, key, values[0]); err != nil {
				return err
			}
		}
		return nil
	})
}

// switchTo completes d and makes it the store's file. It returns the file that d
// replaced, if it did. Both hold every acknowledged write at the rename, so a
// crash may leave either.
func (db *DB) switchTo(ctx context.Context, d *draft) (*bbolt.DB, error) {
	if err := db.writing.take(ctx); err != nil {
		return nil, err
	}
	defer db.writing.release()
	if err := db.catchUp(ctx, d, db.changed); err != nil {
		return nil, err
	}
	if err := d.sync(); err != nil {
		return nil, err
	}
	if db.closeToRename {
		return nil, db.reopenAs(d)
	}
	if err := rename(d.path, db.path); err != nil {
		return nil, err
	}
	d.file.NoSync = false
	db.fileMu.Lock()
	old := db.file
	db.file, d.file = d.file, nil
	db.fileMu.Unlock()
	db.renameUnsynced = true
	return old, db.syncRename()
}

// reopenAs replaces the file while it is closed, so new readers wait for running ones.
func (db *DB) reopenAs(d *draft) error {
	db.fileMu.Lock()
	defer db.fileMu.Unlock()
	err := errors.Join(d.file.Close(), db.file.Close())
	if err == nil {
		err = rename(d.path, db.path)
	}
	file, openErr := openFile(db.path)
	if openErr == nil {
		db.file = file
	}
	db.renameUnsynced = true
	return errors.Join(err, openErr, db.syncRename())
}

// syncRename must succeed before any write to a new file is acknowledged.
func (db *DB) syncRename() error {
	if !db.renameUnsynced {
		return nil
	}
	err := syncFolder(db.path)
	db.renameUnsynced = err != nil
	return err
}

// Snapshot writes one consistent state of the store to a new store file at path,
// which holds no deleted bytes. Readers and writers go on. A file that is already
// at path is replaced only once the new one is whole.
func (db *DB) Snapshot(ctx context.Context, path string) error {
	own, ownErr := os.Stat(db.path + lockSuffix)
	if target, err := os.Stat(path + lockSuffix); err == nil && ownErr == nil && os.SameFile(own, target) {
		return fmt.Errorf("write a snapshot to %s: that is the store itself", path)
	}
	if err := writeFile(path, func(d *draft) error { return db.copyRows(ctx, d) }); err != nil {
		return store.NotSaved(fmt.Errorf("write a snapshot to %s: %w", path, err))
	}
	return nil
}

// Check reads the whole store, and verifies every row's checksum and the tree of
// pages. Writers wait during the second part. Damage is reported as ErrDamaged.
func (db *DB) Check(ctx context.Context) error {
	// The rows come first: bbolt checks on a goroutine of its own, where a memory
	// fault could not be caught.
	if err := db.eachRow(ctx, func(string, []byte, []byte) error { return nil }); err != nil {
		return err
	}
	if err := db.writing.take(ctx); err != nil {
		return store.Unreadable(err)
	}
	defer db.writing.release()
	return db.view(ctx, func(r *reader) error {
		faults := 0
		for range r.tx.Check() {
			faults++ // Their text can quote keys.
		}
		if faults > 0 {
			return store.Unreadable(fmt.Errorf("%w: %d faults in its tree of pages", ErrDamaged, faults))
		}
		return nil
	})
}
