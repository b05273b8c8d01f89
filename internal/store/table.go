package store

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"
)

// Table is a table whose values are JSON documents of one type.
type Table[T any] Name

// Name returns the table's name.
func (t Table[T]) Name() Name { return Name(t) }

// Decode reads one of the table's values.
func (t Table[T]) Decode(value []byte) (T, error) {
	var row T
	if err := json.Unmarshal(value, &row); err != nil {
		// The decoder's own text could quote the row.
		return row, Unreadable(fmt.Errorf("a row of table %q is damaged", string(t)))
	}
	return row, nil
}

// Get returns the row with the given key, and whether there is one.
func (t Table[T]) Get(r Reader, key []byte) (row T, found bool, err error) {
	values, err := r.Get(t.Name(), key)
	if err != nil || values[0] == nil {
		return row, false, err
	}
	row, err = t.Decode(values[0])
	return row, err == nil, err
}

// Put creates or replaces a row.
func (t Table[T]) Put(w Writer, key []byte, row T) error {
	value, err := json.Marshal(row)
	if err != nil {
		return fmt.Errorf("encode a row of table %q: %w", string(t), err)
	}
	return w.Put(t.Name(), key, value)
}

// Delete removes a row, if it is there.
func (t Table[T]) Delete(w Writer, key []byte) error { return w.Delete(t.Name(), key) }

// Scan visits the rows in a range, as Reader.Scan does.
func (t Table[T]) Scan(r Reader, keys Range, visit func(key []byte, row T) error) error {
	return r.Scan(t.Name(), keys, func(key, value []byte) error {
		row, err := t.Decode(value)
		if err != nil {
			return err
		}
		return visit(key, row)
	})
}

// List returns the rows in a range.
func (t Table[T]) List(r Reader, keys Range) ([]T, error) {
	rows := []T{}
	err := t.Scan(r, keys, func(_ []byte, row T) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// AppendTime appends eight bytes to a key that sort as the time does.
func AppendTime(key []byte, t time.Time) []byte {
	return binary.BigEndian.AppendUint64(key, uint64(t.UnixNano()))
}
