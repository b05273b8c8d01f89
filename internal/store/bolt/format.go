package bolt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"runtime/debug"

	"go.etcd.io/bbolt"

	"nearby/internal/store"
)

// The file has one bucket for each table, one for counters and one for its format.
// A bucket's sequence is its number of rows, so that a full scan notices lost ones.
const (
	tablePrefix   = "table/"
	counterBucket = "counters"
	formatBucket  = "format"
	formatKey     = "version"
)

func tableBucket(table store.Name) string { return tablePrefix + string(table) }

// rowID names a row in any bucket.
type rowID struct{ bucket, key string }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(bucket string, key, value []byte) uint32 {
	seed := fnv.New32a()
	seed.Write([]byte(bucket))
	return crc32.Update(crc32.Update(seed.Sum32(), castagnoli, key), castagnoli, value)
}

// wrap appends a checksum to a value. bbolt keeps none, so a flipped bit would
// otherwise be read as a different consent or block. Nil stays nil.
func wrap(bucket string, key, value []byte) []byte {
	if value == nil {
		return nil
	}
	stored := append(make([]byte, 0, len(value)+crc32.Size), value...)
	return binary.BigEndian.AppendUint32(stored, checksum(bucket, key, value))
}

// unwrap verifies a stored value and returns what wrap was given. It touches every
// byte, so a page that cannot be read faults here, under guard, and not in a caller.
func unwrap(bucket string, key, stored []byte) ([]byte, error) {
	n := len(stored) - crc32.Size
	if n < 1 || binary.BigEndian.Uint32(stored[n:]) != checksum(bucket, key, stored[:n]) {
		return nil, fmt.Errorf("%w: a row does not match its checksum", ErrDamaged)
	}
	return stored[:n:n], nil
}

// putStored writes a wrapped value, or deletes the row if that is nil.
func putStored(tx *bbolt.Tx, bucket string, key, stored []byte) error {
	return guard(func() error {
		b, err := tx.CreateBucketIfNotExists([]byte(bucket))
		if err != nil {
			return err
		}
		rows := b.Sequence()
		if b.Get(key) != nil {
			rows--
		}
		if stored == nil {
			return errors.Join(b.Delete(key), b.SetSequence(rows))
		}
		return errors.Join(b.Put(key, stored), b.SetSequence(rows+1))
	})
}

// guard runs a call into bbolt, which meets a damaged page with a panic or a
// memory fault. The panic's text is dropped, because it can quote keys.
func guard(call func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("%w: a page cannot be read", ErrDamaged)
		}
	}()
	return call()
}
