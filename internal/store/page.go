package store

import (
	"bytes"
	"cmp"
	"encoding/base64"

	"nearby/internal/fault"
)

// The usual and the greatest number of rows in a Page.
const (
	DefaultPageRows = 50
	MaxPageRows     = 100
)

// Page asks for part of a list. The zero value is its first rows. A cursor is a
// key in the clear, so it is only for callers who may read the whole list.
type Page struct {
	Cursor string
	Limit  int
}

// Read returns the page's rows of a range, and the cursor of the next page if there is one.
func (p Page) Read(r Reader, table Name, within Range) (rows []Row, next string, err error) {
	limit := cmp.Or(p.Limit, DefaultPageRows)
	if limit < 1 || limit > MaxPageRows {
		return nil, "", fault.Field("limit", "must be from 1 to %d", MaxPageRows)
	}
	if p.Cursor != "" {
		within.After, err = base64.RawURLEncoding.DecodeString(p.Cursor)
		if err != nil || CheckKey(within.After) != nil || !bytes.HasPrefix(within.After, within.Prefix) {
			return nil, "", &fault.Error{Kind: fault.Invalid, Code: "invalid_cursor", Field: "cursor",
				Message: "cursor is not from this list; send the same filters with it, or start again"}
		}
	}
	within.Limit = limit + 1
	if rows, err = Rows(r, table, within); len(rows) > limit {
		rows, next = rows[:limit], base64.RawURLEncoding.EncodeToString(rows[limit-1].Key)
	}
	return rows, next, err
}

// Pointed returns the rows whose keys are the values of an index's rows.
func (t Table[T]) Pointed(r Reader, index []Row) ([]T, error) {
	values, err := Pointed(r, t.Name(), index)
	rows := make([]T, len(values))
	for i := 0; i < len(rows) && err == nil; i++ {
		rows[i], err = t.Decode(values[i].Value)
	}
	return rows, err
}

// Pointed is Table.Pointed for a table of any format. It leaves out rows that are gone.
func Pointed(r Reader, table Name, index []Row) (rows []Row, err error) {
	if len(index) == 0 {
		return nil, nil
	}
	keys := make([][]byte, len(index))
	for i, entry := range index {
		keys[i] = entry.Value
	}
	values, err := r.Get(table, keys...)
	for i, value := range values {
		if value != nil {
			rows = append(rows, Row{keys[i], bytes.Clone(value)})
		}
	}
	return rows, err
}
