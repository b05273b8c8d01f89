package bolt

import (
	"encoding/binary"
	"slices"

	"nearby/internal/store"
)

// writer is the transaction that a group of functions share, one after another.
type writer struct {
	reader
	changes []change
	// broken is a failure part-way through a write, after which nothing may commit.
	broken error
}

// change holds what is needed to report a write or to take it back.
type change struct {
	bucket     string
	key, value []byte
	// before is the row as it was stored, or nil.
	before []byte
}

func (w *writer) Put(table store.Name, key, value []byte) error {
	if err := store.CheckRow(key, value); err != nil {
		return err
	}
	return w.set(tableBucket(table), key, value)
}

func (w *writer) Delete(table store.Name, key []byte) error {
	return w.set(tableBucket(table), key, nil)
}

func (w *writer) Add(counter string, delta int64) error {
	key := []byte(counter)
	if err := store.CheckKey(key); err != nil {
		return err
	}
	values, err := w.get(counterBucket, key)
	if err != nil {
		return err
	}
	n, _ := binary.Varint(values[0])
	if n += delta; n == 0 {
		return w.set(counterBucket, key, nil)
	}
	return w.set(counterBucket, key, binary.AppendVarint(nil, n))
}

// set writes a row, or deletes it if value is nil.
func (w *writer) set(bucket string, key, value []byte) error {
	c := change{bucket: bucket, key: key, value: value}
	// Damage that this read meets fails one function, and not its whole group.
	err := guard(func() error {
		if b := w.tx.Bucket([]byte(bucket)); b != nil {
			c.before = b.Get(key)
		}
		return nil
	})
	if err != nil {
		return store.NotSaved(err)
	}
	if value == nil && c.before == nil {
		return nil
	}
	if w.broken == nil {
		w.broken = putStored(w.tx, bucket, key, wrap(bucket, key, value))
	}
	if w.broken != nil {
		return store.NotSaved(w.broken)
	}
	w.changes = append(w.changes, c)
	return nil
}

// undo takes back all but the first n changes.
func (w *writer) undo(n int) {
	for _, c := range slices.Backward(w.changes[n:]) {
		if w.broken == nil {
			w.broken = putStored(w.tx, c.bucket, c.key, c.before)
		}
	}
	w.changes = w.changes[:n]
}
