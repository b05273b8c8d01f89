package bolt

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"strings"

	"go.etcd.io/bbolt"

	"nearby/internal/store"
)

// rowsPerContextCheck is how often a scan looks whether its caller has given up.
const rowsPerContextCheck = 1024

type reader struct {
	ctx context.Context
	tx  *bbolt.Tx
}

func (r *reader) Get(table store.Name, keys ...[]byte) ([][]byte, error) {
	return r.get(tableBucket(table), keys...)
}

func (r *reader) get(bucket string, keys ...[]byte) ([][]byte, error) {
	values := make([][]byte, len(keys))
	err := guard(func() (err error) {
		b := r.tx.Bucket([]byte(bucket))
		if b == nil {
			return nil
		}
		c := b.Cursor()
		for i, key := range keys {
			found, stored := c.Seek(key)
			if found == nil {
				continue
			}
			// The next row is verified too, in case it is the wanted one with a damaged key.
			value, err := unwrap(found, stored)
			if err != nil {
				return err
			}
			if bytes.Equal(found, key) {
				values[i] = value
			}
		}
		return nil
	})
	if err != nil {
		return nil, store.Unreadable(err)
	}
	return values, nil
}

func (r *reader) Scan(table store.Name, keys store.Range, visit func(key, value []byte) error) error {
	return r.scan(tableBucket(table), keys, visit)
}

func (r *reader) scan(bucket string, keys store.Range, visit func(key, value []byte) error) error {
	c := cursor{tx: r.tx, bucket: bucket, reverse: keys.Reverse}
	c.low, c.high = keys.Bounds()
	for n := 1; keys.Limit <= 0 || n <= keys.Limit; n++ {
		err := guard(c.advance)
		if err == nil && n%rowsPerContextCheck == 0 {
			err = r.ctx.Err()
		}
		if err != nil {
			return store.Unreadable(err)
		}
		if c.key == nil {
			break
		}
		if err := visit(c.key, c.value); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) Counters(prefix string) (map[string]int64, error) {
	counters := map[string]int64{}
	err := r.scan(counterBucket, store.Range{Prefix: []byte(prefix)}, func(name, value []byte) error {
		counters[string(name)], _ = binary.Varint(value)
		return nil
	})
	return counters, err
}

func (r *reader) Tables() (tables []store.Name, err error) {
	buckets, err := r.buckets()
	for _, bucket := range buckets {
		if name, ok := strings.CutPrefix(bucket, tablePrefix); ok {
			tables = append(tables, store.Name(name))
		}
	}
	return tables, err
}

// buckets returns the buckets that hold a row.
func (r *reader) buckets() (names []string, err error) {
	err = guard(func() error {
		return r.tx.ForEach(func(name []byte, b *bbolt.Bucket) error {
			if key, _ := b.Cursor().First(); key != nil {
				names = append(names, string(name))
			}
			return nil
		})
	})
	if err != nil {
		return nil, store.Unreadable(err)
	}
	return names, nil
}

// cursor walks the keys with low <= key < high. Its key is nil at the end.
type cursor struct {
	tx        *bbolt.Tx
	bucket    string
	low, high []byte
	reverse   bool

	inner *bbolt.Cursor
	// first is the lowest key in range, where a reverse walk ends.
	first      []byte
	key, value []byte
}

func (c *cursor) advance() (err error) {
	previous := c.key
	switch {
	case c.inner == nil:
		c.start()
	case c.reverse:
		c.back()
	default:
		c.key, c.value = c.inner.Next()
	}
	if c.key == nil {
		return nil
	}
	if c.value, err = unwrap(c.key, c.value); err != nil {
		return err
	}
	if order := bytes.Compare(previous, c.key); previous != nil && (order == 0 || order > 0 != c.reverse) {
		return fmt.Errorf("%w: its keys are out of order", ErrDamaged)
	}
	if c.beyond(c.key) {
		c.key = nil
	}
	return nil
}

func (c *cursor) beyond(key []byte) bool { return c.high != nil && bytes.Compare(key, c.high) >= 0 }

func (c *cursor) start() {
	b := c.tx.Bucket([]byte(c.bucket))
	if b == nil {
		return
	}
	c.inner = b.Cursor()
	c.key, c.value = c.inner.Seek(c.low)
	if !c.reverse || c.key == nil || c.beyond(c.key) {
		return
	}
	c.first = c.key
	if c.high != nil {
		if c.key, _ = c.inner.Seek(c.high); c.key != nil {
			c.back()
			return
		}
	}
	c.key, c.value = c.inner.Last()
}

// back steps to the previous row. Prev also returns nil on each page that this
// transaction has emptied, so only reaching the first key ends the walk.
func (c *cursor) back() {
	if bytes.Equal(c.key, c.first) {
		c.key = nil
		return
	}
	c.key, c.value = c.inner.Prev()
	for c.key == nil && c.tx.Writable() {
		c.key, c.value = c.inner.Prev()
	}
}
