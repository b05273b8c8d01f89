package bolt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"go.etcd.io/bbolt"

	"nearby/internal/store"
)

// Check reads the whole store, and verifies every row and then the tree of pages.
// Writers wait during the second part, so it is for a store that is not serving.
// Damage is reported as ErrDamaged.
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
	err := r.eachRow(func(bucket string, key, _ []byte) error { return r.confirm(bucket, key) })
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

// confirm checks that a row which a scan met can also be found by its key.
func (r *reader) confirm(bucket string, key []byte) error {
	values, err := r.get(bucket, key)
	if err == nil && values[0] == nil {
		return store.Unreadable(errDisorder)
	}
	return err
}

// CheckRows rests after each burst of rows, which leaves most of even one core to requests.
const (
	checkBurst = 256
	checkRest  = time.Millisecond
)

// CheckRows is the first part of Check, for a store that is serving. No writer waits for
// it, but for one that has to map more of the file.
func (db *DB) CheckRows(ctx context.Context) error {
	if err := db.readAhead(ctx); err != nil {
		return store.Unreadable(err)
	}
	var buckets []string
	err := db.view(ctx, func(r *reader) (err error) {
		buckets, err = r.buckets()
		return err
	})
	// No page is reused while a transaction lasts, so each table has its own.
	for i, rows := 0, 0; i < len(buckets) && err == nil; i++ {
		err = db.view(ctx, func(r *reader) error {
			return r.scan(buckets[i], store.Range{}, func(key, _ []byte) error {
				if rows++; rows%checkBurst == 0 {
					time.Sleep(checkRest)
				}
				return r.confirm(buckets[i], key)
			})
		})
	}
	return err
}

// readAhead brings the file into the system's cache. Through bbolt's map it would come
// a page at a time, and Go runs nothing else on a core that waits for one.
func (db *DB) readAhead(ctx context.Context) error {
	f, err := os.Open(db.path)
	if err != nil {
		return err
	}
	defer f.Close()
	for buffer := make([]byte, 256<<10); err == nil && ctx.Err() == nil; {
		_, err = f.Read(buffer)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// unquoted keeps bbolt from printing a key, whose damaged length may run off the file.
type unquoted struct{}

func (unquoted) KeyToString([]byte) string   { return "" }
func (unquoted) ValueToString([]byte) string { return "" }
