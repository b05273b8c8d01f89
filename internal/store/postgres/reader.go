package postgres

import (
	"bytes"
	"context"

	"github.com/jackc/pgx/v5"

	"nearby/internal/store"
)

// A scan's pages double from the first size to the last, so that one that stops
// early reads little.
const (
	firstPageRows = 128
	lastPageRows  = 2048
)

const (
	// A subquery for each key leaves the planner no way but the whole primary key.
	getSQL = `
		SELECT n, (SELECT value FROM nearby_rows WHERE tbl = $1 AND key = k)
		FROM unnest($2::bytea[]) WITH ORDINALITY AS wanted (k, n)`
	scanSQL     = `SELECT key, value FROM nearby_rows WHERE tbl = $1 AND key >= $2 AND key < $3 ORDER BY key LIMIT $4`
	scanBackSQL = `SELECT key, value FROM nearby_rows WHERE tbl = $1 AND key >= $2 AND key < $3 ORDER BY key DESC LIMIT $4`
	countersSQL = `
		SELECT name, sum(delta)::bigint FROM nearby_counts WHERE name >= $1 AND name < $2
		GROUP BY name HAVING sum(delta) <> 0`
	// This hops from table to table along the index, instead of reading every row.
	tablesSQL = `
		WITH RECURSIVE names (tbl) AS (
			SELECT min(tbl) FROM nearby_rows
			UNION ALL
			SELECT (SELECT min(tbl) FROM nearby_rows WHERE tbl > names.tbl) FROM names WHERE tbl IS NOT NULL)
		SELECT tbl FROM names WHERE tbl IS NOT NULL ORDER BY tbl`
)

var aboveEveryKey = bytes.Repeat([]byte{0xff}, store.MaxKeyBytes+1)

// View implements store.DB. The caller waits for one round trip for each Get, and
// for each page of a Scan.
func (db *DB) View(ctx context.Context, read func(store.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return store.Unreadable(err)
	}
	t := &tx{ctx: ctx, db: db, begin: beginView}
	defer t.end()
	return read(t)
}

func (t *tx) Get(table store.Name, keys ...[]byte) ([][]byte, error) {
	values := make([][]byte, len(keys))
	if len(keys) == 0 {
		return values, nil
	}
	var n int64
	var value []byte
	err := t.query(func(row pgx.Rows) error {
		if err := row.Scan(&n, &value); err != nil {
			return err
		}
		values[n-1] = value
		return nil
	}, getSQL, string(table), keys)
	if err != nil {
		return nil, err
	}
	return values, nil
}

func (t *tx) Scan(table store.Name, r store.Range, visit func(key, value []byte) error) error {
	sql := scanSQL
	if r.Reverse {
		sql = scanBackSQL
	}
	type pair struct{ key, value []byte }
	var page []pair
	for size, seen := firstPageRows, 0; ; size = min(2*size, lastPageRows) {
		if r.Limit > 0 {
			size = min(r.Limit-seen, lastPageRows)
		}
		low, high := bounds(r)
		page = page[:0]
		err := t.query(func(row pgx.Rows) error {
			// Both columns are bytea, which pgx receives as it is.
			raw := row.RawValues()
			page = append(page, pair{bytes.Clone(raw[0]), bytes.Clone(raw[1])})
			return nil
		}, sql, string(table), low, high, size)
		if err != nil {
			return err
		}
		for _, row := range page {
			if err := visit(row.key, row.value); err != nil {
				return err
			}
		}
		if seen += len(page); len(page) < size || seen == r.Limit {
			return nil
		}
		r.After = page[len(page)-1].key
	}
}

// bounds is Range.Bounds without nil, which would be sent as NULL.
func bounds(r store.Range) (low, high []byte) {
	if low, high = r.Bounds(); low == nil {
		low = []byte{}
	}
	if high == nil {
		high = aboveEveryKey
	}
	return low, high
}

func (t *tx) Counters(prefix string) (map[string]int64, error) {
	counters := map[string]int64{}
	low, high := bounds(store.Range{Prefix: []byte(prefix)})
	err := t.query(func(row pgx.Rows) error {
		var name []byte
		var sum int64
		err := row.Scan(&name, &sum)
		counters[string(name)] = sum
		return err
	}, countersSQL, low, high)
	return counters, err
}

func (t *tx) Tables() (tables []store.Name, err error) {
	err = t.query(func(row pgx.Rows) error {
		var name string
		err := row.Scan(&name)
		tables = append(tables, store.Name(name))
		return err
	}, tablesSQL)
	return tables, err
}
