package bolt

import (
	"context"
	"errors"
	"io"
	"os"
)

// OpenScratch is Open for a store that is thrown away after a crash. Its commits
// do not wait for the disk.
func OpenScratch(path string) (*DB, error) {
	db, err := Open(path)
	if err == nil {
		db.file.NoSync, db.file.NoGrowSync = true, true
	}
	return db, err
}

// CopyScratch copies the store's file to a new one, while writers wait. It is far
// quicker than Snapshot, but the copy is not durable, and holds deleted bytes.
func (db *DB) CopyScratch(ctx context.Context, path string) error {
	if err := db.writing.take(ctx); err != nil {
		return err
	}
	defer db.writing.release()
	from, err := os.Open(db.path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
