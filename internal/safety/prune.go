package safety

import (
	"context"
	"errors"
	"slices"
	"time"

	"nearby/internal/store"
)

const pruneRows = 200

// Cutoffs holds, for each kind of record, the time before which it is deleted.
type Cutoffs struct {
	Signals, Reports time.Time
	// ClosedCases also covers what staff put on timelines.
	ClosedCases time.Time
	// OpenCases applies to a case's last signal or report.
	OpenCases time.Time
}

// Prune deletes what has outlived its retention.
func (d *Desk) Prune(ctx context.Context, c Cutoffs) error {
	now := d.Now()
	_, err := store.Prune(ctx, d.DB, quotas, store.Range{}, func(_ []byte, q quota) bool { return now.Sub(q.Since) >= quotaPeriod })
	_, sentErr := store.Prune(ctx, d.DB, sentReports, store.Range{}, func(_ []byte, r sentReport) bool { return r.At.Before(c.Reports) })
	return errors.Join(err, sentErr,
		d.pruneEvents(ctx, signalLane, c.Signals), d.pruneEvents(ctx, reportLane, c.Reports), d.pruneEvents(ctx, staffLane, c.ClosedCases),
		d.pruneCases(ctx, Open, c.OpenCases), d.pruneCases(ctx, Dismissed, c.ClosedCases), d.pruneCases(ctx, Actioned, c.ClosedCases),
		d.pruneTallies(ctx, now),
	)
}

// pruneLane gives prune the rows of a table that a lane of its index holds from before the cutoff.
func (d *Desk) pruneLane(ctx context.Context, index, table store.Name, lane []byte, cutoff time.Time, prune func(store.Writer, []store.Row) error) error {
	before := store.Range{Prefix: lane, After: store.AppendTime(slices.Clip(lane), cutoff), Reverse: true}
	return store.Sweep(ctx, d.DB, index, before, func(old []store.Row) error {
		for chunk := range slices.Chunk(old, pruneRows) {
			err := d.DB.Update(ctx, func(w store.Writer) error {
				rows, err := store.Pointed(w, table, chunk)
				if err != nil {
					return err
				}
				return prune(w, rows)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *Desk) pruneEvents(ctx context.Context, lane string, cutoff time.Time) error {
	return d.pruneLane(ctx, eventIndex, events.Name(), []byte(lane), cutoff, deleteEvents)
}

func (d *Desk) pruneCases(ctx context.Context, status Status, cutoff time.Time) error {
	return d.pruneLane(ctx, caseIndex, cases.Name(), statusLane(status), cutoff, func(w store.Writer, rows []store.Row) error {
		for _, row := range rows {
			c, err := cases.Decode(row.Value)
			if err == nil && c.Status == status && c.UpdatedAt.Before(cutoff) {
				err = deleteCase(w, &c)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *Desk) pruneTallies(ctx context.Context, now time.Time) error {
	cutoff := func(key []byte) time.Time { return now.Add(-d.threshold(tallyKind(key[idSize])).Window) }
	return store.Sweep(ctx, d.DB, tallies.Name(), store.Range{}, func(rows []store.Row) error {
		rows = slices.DeleteFunc(rows, func(row store.Row) bool {
			t, err := tallies.Decode(row.Value)
			return err == nil && t.Marks[0].At.After(cutoff(row.Key))
		})
		for chunk := range slices.Chunk(rows, pruneRows) {
			err := d.DB.Update(ctx, func(w store.Writer) (err error) {
				for _, row := range chunk {
					err = errors.Join(err, editTally(w, row.Key, func(t *tally) { t.dropBefore(cutoff(row.Key)) }))
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
