// Package store is the contract for durable storage: ordered tables of keys and
// values, changed in transactions. Its subpackages implement it and hold no rules.
package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"nearby/internal/fault"
)

// FormatVersion is the version of the tables' names, keys and values.
const FormatVersion = 1

// ErrNewer means that a store's format is beyond this build.
var ErrNewer = errors.New("a newer version of Nearby wrote it")

// MaxKeyBytes is the longest key or counter name. PostgreSQL indexes little more.
const MaxKeyBytes = 2048

// Name names a table. A table that was never written to is empty.
type Name string

// Range selects keys in byte order. The zero value is a whole table, ascending.
type Range struct {
	Prefix []byte
	// After, if set, starts the scan beyond this key in the scan's direction.
	After   []byte
	Reverse bool
	// Limit, if set, is the most rows that the scan visits.
	Limit int
}

// Bounds returns the range as low <= key < high. A nil high means no upper bound.
func (r Range) Bounds() (low, high []byte) {
	low = r.Prefix
	for i := len(r.Prefix) - 1; i >= 0 && high == nil; i-- {
		if r.Prefix[i] < 0xff {
			high = append(bytes.Clone(r.Prefix[:i]), r.Prefix[i]+1)
		}
	}
	switch {
	case len(r.After) == 0:
	case r.Reverse && (high == nil || bytes.Compare(r.After, high) < 0):
		high = r.After
	case !r.Reverse && bytes.Compare(r.After, low) >= 0:
		low = append(bytes.Clone(r.After), 0)
	}
	return low, high
}

// Reader reads one consistent state of the store. The bytes that it hands out
// are valid until the transaction ends and must not be changed.
type Reader interface {
	// Get returns one value for each key, nil where there is none.
	Get(table Name, keys ...[]byte) ([][]byte, error)
	// Scan visits rows in order until visit fails. Visit may read, but must not write.
	Scan(table Name, r Range, visit func(key, value []byte) error) error
	// Counters returns the counters that start with prefix and are not zero.
	Counters(prefix string) (map[string]int64, error)
	// Tables returns the tables that hold a row, in order.
	Tables() ([]Name, error)
}

// Writer is a transaction that sees its own writes. It keeps the keys and values
// that it is given, which must not be empty.
type Writer interface {
	Reader
	Put(table Name, key, value []byte) error
	Delete(table Name, key []byte) error
	// Add changes a counter without reading it, so that writers do not contend.
	Add(counter string, delta int64) error
}

// Follower keeps something in memory in step with a table. Its functions are
// called one at a time, must not use the store, and must copy the bytes they keep.
type Follower struct {
	// Replay asks for every existing row, at the start and after each Reset.
	Replay bool
	// Reset says that changes were missed, so that all that is held must go. A
	// request that passed Sync earlier may still be reading while the table is replayed.
	Reset func()
	// Apply gives a row's newest value, or nil if it was deleted. It may repeat itself,
	// and different rows need not come in the order in which they were written.
	// If it fails, Sync fails until the follower has been reset and replayed.
	Apply func(key, value []byte) error
}

// DB is a durable store. A failure of the storage itself is a fault.Unavailable.
// A transaction's function must not call the same DB: that can wait for ever.
type DB interface {
	// View runs read against one consistent state.
	View(ctx context.Context, read func(Reader) error) error
	// Update runs write as a serializable transaction, and returns once that is
	// durable and this node's followers have seen it. If write fails, nothing
	// changes. Write may run more than once, so it must have no other effect.
	Update(ctx context.Context, write func(Writer) error) error
	// Follow reports a table's changes to f, whichever node makes them, until
	// Close. The context bounds only the first replay.
	Follow(ctx context.Context, table Name, f Follower) error
	// Sync returns once this node's followers have seen every change that any
	// node had acknowledged when it was called.
	Sync(ctx context.Context) error
	// BeginSync is Sync for a caller who has other work to do before they wait.
	BeginSync() (wait func(context.Context) error)
	// Compact returns once all that was deleted before the call has left the store's
	// files. PostgreSQL promises less: see its own method.
	Compact(ctx context.Context) error
	Close() error
}

// CheckFormat refuses a format version that this build cannot read.
func CheckFormat(version int) error {
	if version > FormatVersion {
		return fmt.Errorf("%w: its format is %d, and this build reads up to %d", ErrNewer, version, FormatVersion)
	}
	return nil
}

// CheckRow refuses a row that not every backend could hold.
func CheckRow(key, value []byte) error {
	if len(value) == 0 {
		return errors.New("a stored value must not be empty")
	}
	return CheckKey(key)
}

// CheckKey refuses a key or counter name that not every backend could hold.
func CheckKey(key []byte) error {
	if len(key) == 0 {
		return errors.New("a stored key must not be empty")
	}
	if len(key) > MaxKeyBytes {
		return fault.New(fault.TooLarge, "key_too_long", "an id is too long to store: its key is over %d bytes", MaxKeyBytes)
	}
	return nil
}

// NotSaved is the error for a write that the storage refused or may have lost.
func NotSaved(cause error) error {
	return fault.Outage("not_saved", "the change could not be saved; send it again", cause)
}

// Unreadable is the error for a read that the storage could not answer.
func Unreadable(cause error) error {
	return fault.Outage("store_unavailable", "the store cannot be read; try again", cause)
}
