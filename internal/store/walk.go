package store

import (
	"bytes"
	"context"
	"time"
)

// Row is a key and its value, which outlive their transaction.
type Row struct{ Key, Value []byte }

// Rows returns the rows in a range.
func Rows(r Reader, table Name, within Range) (rows []Row, err error) {
	err = r.Scan(table, within, func(key, value []byte) error {
		rows = append(rows, Row{bytes.Clone(key), bytes.Clone(value)})
		return nil
	})
	return rows, err
}

// Walk visits a range in batches, each read in a transaction of its own. Visit
// runs outside any transaction, so it may write, or wait.
func Walk(ctx context.Context, db DB, table Name, within Range, visit func([]Row) error) error {
	return walk(ctx, db, table, within, 2000, visit)
}

// Sweep is Walk for background work. It takes a few rows at a time, and rests
// for twice as long as they took, so that requests never queue behind it.
func Sweep(ctx context.Context, db DB, table Name, within Range, visit func([]Row) error) error {
	var start time.Time
	return walk(ctx, db, table, within, 200, func(rows []Row) error {
		if !start.IsZero() {
			time.Sleep(min(2*time.Since(start), time.Second))
		}
		start = time.Now()
		return visit(rows)
	})
}

func walk(ctx context.Context, db DB, table Name, within Range, batch int, visit func([]Row) error) error {
	for within.Limit = batch; ; {
		var rows []Row
		err := db.View(ctx, func(r Reader) (err error) {
			rows, err = Rows(r, table, within)
			return err
		})
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := visit(rows); err != nil || len(rows) < within.Limit {
			return err
		}
		within.After = rows[len(rows)-1].Key
	}
}
