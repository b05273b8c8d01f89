package bolt

import (
	"bytes"
	"context"
	"encoding/binary"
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
			if found, stored := c.Seek(key); found != nil && bytes.Equal(found, key) {
				values[i], err = unwrap(bucket, key, stored)
			} else {
				err = confirmGap(c, bucket, key, found, stored)
			}
			if err != nil {
				return err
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

func (r *reader) eachRow(visit func(bucket string, key, value []byte) error) error {
	buckets, err := r.buckets()
	for _, bucket := range buckets {
		if err == nil {
			err = r.scan(bucket, store.Range{}, func(key, value []byte) error { return visit(bucket, key, value) })
		}
	}
	return err
}

// buckets returns the buckets that hold a row, or should.
func (r *reader) buckets() (names []string, err error) {
	err = guard(func() error {
		return r.tx.ForEach(func(name []byte, b *bbolt.Bucket) error {
			if key, _ := b.Cursor().First(); key != nil || b.Sequence() > 0 {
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
