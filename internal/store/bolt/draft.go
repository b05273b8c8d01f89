package bolt

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strconv"

	"go.etcd.io/bbolt"

	"nearby/internal/store"
)

// draftBatchBytes bounds what a draft holds in memory between commits.
const draftBatchBytes = 1 << 20

// rowOverhead is about what bbolt holds in memory for a row beyond its bytes.
const rowOverhead = 100

// draft is a new store file, which takes its real name only once it is whole.
type draft struct {
	path string
	file *bbolt.DB
	tx   *bbolt.Tx
	held int
}

func draftPath(path string) string { return path + ".tmp" }

// writeFile creates or replaces the store file at path, all at once.
func writeFile(path string, fill func(*draft) error) error {
	d, err := newDraft(path, 0)
	if err != nil {
		return err
	}
	defer d.discard()
	if err := fill(d); err != nil {
		return err
	}
	if err := errors.Join(d.sync(), d.file.Close()); err != nil {
		return err
	}
	if err := rename(d.path, path); err != nil {
		return err
	}
	return syncFolder(path)
}

// newDraft starts a file that is to become target, and may reach about size bytes.
func newDraft(target string, size int64) (*draft, error) {
	path := draftPath(target)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := openBolt(path, size)
	if err != nil {
		_ = os.Remove(path) // The next draft removes it otherwise.
		return nil, err
	}
	file.NoSync = true
	return &draft{path: path, file: file}, nil
}

func (d *draft) stamp() error {
	return d.put(formatBucket, []byte(formatKey), []byte(strconv.Itoa(store.FormatVersion)))
}

// put writes a row, or deletes it if value is nil.
func (d *draft) put(bucket string, key, value []byte) (err error) {
	if d.tx == nil {
		if d.tx, err = d.file.Begin(true); err != nil {
			return err
		}
	}
	if err := putStored(d.tx, bucket, bytes.Clone(key), wrap(bucket, key, value)); err != nil {
		return err
	}
	if d.held += len(key) + len(value) + rowOverhead; d.held < draftBatchBytes {
		return nil
	}
	return d.commit()
}

func (d *draft) commit() error {
	tx := d.tx
	if tx == nil {
		return nil
	}
	d.tx, d.held = nil, 0
	defer guard(tx.Rollback) //nolint:errcheck // It fails only on a transaction that has ended.
	return guard(func() error {
		// Rows arrive in order, so pages can be packed instead of split in half.
		err := tx.ForEach(func(_ []byte, b *bbolt.Bucket) error {
			b.FillPercent = 0.9
			return nil
		})
		if err != nil {
			return err
		}
		return tx.Commit()
	})
}

func (d *draft) sync() error {
	if err := d.commit(); err != nil {
		return err
	}
	return d.file.Sync()
}

// discard removes the draft, if it has not been put to use.
func (d *draft) discard() {
	if d.tx != nil {
		_ = d.tx.Rollback()
	}
	if d.file != nil {
		_ = d.file.Close()
	}
	_ = os.Remove(d.path) // The next draft, or Open, removes it otherwise.
}
