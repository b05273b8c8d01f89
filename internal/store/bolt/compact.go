package bolt

import (
	"context"
	"errors"
	"fmt"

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
