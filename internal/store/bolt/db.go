// Package bolt is the embedded store: one bbolt file, owned by one process.
package bolt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"go.etcd.io/bbolt"

	"nearby/internal/store"
	"nearby/internal/store/follow"
)

// Open refuses a file with one of these or store.ErrNewer, and leaves it as it was.
var (
	ErrInUse   = errors.New("another process is using it")
	ErrDamaged = errors.New("the file is damaged or is not a Nearby store")
)

var errClosed = errors.New("the store is closed")

// DB is a store.DB in one file.
type DB struct {
	path string
	lock io.Closer

	// fileMu is held to begin a transaction, and exclusively to replace or close the file.
	fileMu sync.RWMutex
	file   *bbolt.DB
	// closeToRename is set where an open file cannot be renamed or replaced.
	closeToRename bool

	queueMu sync.Mutex
	queue   []*request

	// writing guards commits and the fields below it.
	writing   turn
	followers follow.Set
	// changed collects the rows written while a compaction is copying.
	changed map[rowID]struct{}
	// renameUnsynced is set while a crash could bring back the file that a compaction replaced.
	renameUnsynced bool

	compacting turn
	// unsure is set while a follower is stale, and once the store is closed.
	unsure atomic.Bool
	closed atomic.Bool
}

var _ store.DB = (*DB)(nil)

// turn is a mutex that a context can stop waiting for.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) release() { <-t }

// Open opens the store at path, or creates it in a folder that exists. It reads
// only the file's headers and branches: Check reads it all.
func Open(path string) (*DB, error) {
	path = realPath(path)
	lock, err := Lock(path)
	if err != nil {
		return nil, err
	}
	file, err := openOrCreate(path)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), lock.Close())
	}
	return &DB{
		path: path, lock: lock, file: file, closeToRename: runtime.GOOS == "windows",
		writing: make(turn, 1), compacting: make(turn, 1),
	}, nil
}

func openOrCreate(path string) (*bbolt.DB, error) {
	if err := os.Remove(draftPath(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		// A store appears whole or not at all, so a short file is always a damaged one.
		if err := writeFile(path, (*draft).stamp); err != nil {
			return nil, err
		}
	}
	return openFile(path)
}

// View implements store.DB.
func (db *DB) View(ctx context.Context, read func(store.Reader) error) error {
	return db.view(ctx, func(r *reader) error { return read(r) })
}

func (db *DB) view(ctx context.Context, read func(*reader) error) error {
	if err := ctx.Err(); err != nil {
		return store.Unreadable(err)
	}
	tx, err := db.begin(false)
	if err != nil {
		return store.Unreadable(err)
	}
	defer tx.Rollback() //nolint:errcheck // It fails only on a transaction that has ended.
	return read(&reader{ctx: ctx, tx: tx})
}

func (db *DB) begin(writable bool) (tx *bbolt.Tx, err error) {
	db.fileMu.RLock()
	defer db.fileMu.RUnlock()
	if db.closed.Load() {
		return nil, errClosed
	}
	err = guard(func() error {
		tx, err = db.file.Begin(writable)
		return err
	})
	return tx, err
}

// Follow implements store.DB. Writers wait while the table is replayed.
func (db *DB) Follow(ctx context.Context, table store.Name, f store.Follower) error {
	if err := db.writing.take(ctx); err != nil {
		return store.Unreadable(err)
	}
	defer db.writing.release()
	return db.View(ctx, func(r store.Reader) error { return db.followers.Add(r, table, f) })
}

// Sync implements store.DB. Update tells the followers itself, so this costs one
// atomic load unless a follower has failed.
func (db *DB) Sync(ctx context.Context) error {
	if !db.unsure.Load() {
		return nil
	}
	if err := db.writing.take(ctx); err != nil {
		return store.Unreadable(err)
	}
	defer db.writing.release()
	return db.repair(ctx)
}

// BeginSync implements store.DB.
func (db *DB) BeginSync() func(context.Context) error { return db.Sync }

func (db *DB) repair(ctx context.Context) error {
	db.unsure.Store(true)
	if err := db.View(ctx, db.followers.Repair); err != nil {
		return err
	}
	db.unsure.Store(false)
	return nil
}

// Size returns the bytes that the store's pages take up, used or free.
func (db *DB) Size() (size int64) {
	_ = db.view(context.Background(), func(r *reader) error { // A closed store has no size.
		size = r.tx.Size()
		return nil
	})
	return size
}

// Close stops a compaction, waits for running transactions and releases the file.
func (db *DB) Close() error {
	if db.closed.Swap(true) {
		return nil
	}
	db.compacting <- struct{}{}
	defer db.compacting.release()
	db.writing <- struct{}{}
	defer db.writing.release()
	db.unsure.Store(true)
	return errors.Join(db.file.Close(), db.lock.Close())
}
