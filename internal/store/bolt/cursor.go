package bolt

import (
	"bytes"
	"fmt"

	"go.etcd.io/bbolt"
)

var errDisorder = fmt.Errorf("%w: its keys are out of order", ErrDamaged)

// confirmGap verifies the rows on both sides of where c has just sought key, and
// found next. A damaged key must not pass for a row that is not there.
func confirmGap(c *bbolt.Cursor, bucket string, key, next, stored []byte) error {
	var previous []byte
	if next != nil {
		if _, err := unwrap(bucket, next, stored); err != nil {
			return err
		}
		if bytes.Compare(next, key) < 0 {
			return errDisorder
		}
		previous, stored = c.Prev()
	} else if first, _ := c.First(); first != nil { // Last never returns if every page is empty.
		previous, stored = c.Last()
	}
	if previous == nil {
		return nil
	}
	if bytes.Compare(previous, key) >= 0 {
		return errDisorder
	}
	_, err := unwrap(bucket, previous, stored)
	return err
}

// cursor walks the keys with low <= key < high. Its key is nil at the end.
type cursor struct {
	tx        *bbolt.Tx
	bucket    string
	low, high []byte
	reverse   bool

	inner *bbolt.Cursor
	rows  uint64
	// first is the lowest key in range, where a reverse walk ends.
	first      []byte
	key, value []byte
}

func (c *cursor) advance() (err error) {
	previous := c.key
	switch {
	case c.inner == nil:
		if err := c.start(); err != nil {
			return err
		}
	case c.reverse:
		c.back()
	default:
		c.key, c.value = c.inner.Next()
	}
	if c.key == nil {
		if c.inner != nil && len(c.low) == 0 && c.high == nil && c.rows != c.inner.Bucket().Sequence() {
			return fmt.Errorf("%w: a table has lost rows", ErrDamaged)
		}
		return nil
	}
	c.rows++
	if c.value, err = unwrap(c.bucket, c.key, c.value); err != nil {
		return err
	}
	if order := bytes.Compare(previous, c.key); previous != nil && (order == 0 || order > 0 != c.reverse) {
		return errDisorder
	}
	if c.beyond(c.key) {
		c.key = nil
	}
	return nil
}

func (c *cursor) beyond(key []byte) bool { return c.high != nil && bytes.Compare(key, c.high) >= 0 }

func (c *cursor) start() error {
	b := c.tx.Bucket([]byte(c.bucket))
	if b == nil {
		return nil
	}
	c.inner = b.Cursor()
	if err := c.seek(c.low); err != nil || !c.reverse || c.key == nil || c.beyond(c.key) {
		return err
	}
	c.first = c.key
	if c.high != nil {
		if err := c.seek(c.high); err != nil {
			return err
		}
		if c.key != nil {
			c.back()
			return nil
		}
	}
	c.key, c.value = c.inner.Last()
	return nil
}

func (c *cursor) seek(key []byte) error {
	next, stored := c.inner.Seek(key)
	err := confirmGap(c.inner, c.bucket, key, next, stored)
	c.key, c.value = c.inner.Seek(key)
	return err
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
