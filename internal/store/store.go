// Package store is the contract for durable storage: ordered tables of keys and
// values, changed in transactions. Its subpackages implement it and hold no rules.
package store

import (
	"context"

	"nearby/internal/fault"
)

// FormatVersion is the version of the tables' names, keys and values.
const FormatVersion = 1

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

// Reader reads one consistent state of the store. The bytes that it hands out
// are valid until the transaction ends and must not be changed.
type Reader interface {
	// Get returns one value for each key, nil where there is none.
	Get(table Name, keys ...[]byte) ([][]byte, error)
	// Scan visits rows in order until visit fails. Visit may read, but must not write.
	Scan(table Name, r Range, visit func(key, value []byte) error) error
	// Counters returns the counters that start with prefix and are not zero.
	Counters(prefix string) (map[string]int64, error)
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
	// Reset says that changes were missed, so that all that is held must go.
	Reset func()
	// Apply gives a row's newest value, or nil if it was deleted. It may repeat itself.
	Apply func(key, value []byte) error
}

// DB is a durable store. A failure of the storage itself is a fault.Unavailable.
type DB interface {
	// View runs read against one consistent state.
	View(ctx context.Context, read func(Reader) error) error
	// Update runs write as a serializable transaction, and returns once that is
	// durable and this node's followers have seen it. If write fails, nothing
	// changes. Write may run more than once, so it must have no other effect.
	Update(ctx context.Context, write func(Writer) error) error
	// Follow reports a table's changes to f, whichever node makes them.
	Follow(ctx context.Context, table Name, f Follower) error
	// Sync returns once this node's followers have seen every change that any
	// node had acknowledged when it was called.
	Sync(ctx context.Context) error
	// Compact returns once all that was deleted before the call has left the store's files.
	Compact(ctx context.Context) error
	Close() error
}

// NotSaved is the error for a write that the storage refused or may have lost.
func NotSaved(cause error) error {
	return fault.Outage("not_saved", "the change could not be saved; send it again", cause)
}

// Unreadable is the error for a read that the storage could not answer.
func Unreadable(cause error) error {
	return fault.Outage("store_unavailable", "the store cannot be read; try again", cause)
}
