package store

import "context"

// Prune deletes the rows in r for which expired is true, and returns how many.
// It is a Sweep, and judges each row again as it deletes it, so a row that was
// renewed meanwhile stays. Expired must have no other effect.
func Prune[T any](ctx context.Context, db DB, table Table[T], r Range, expired func(key []byte, row T) bool) (deleted int, err error) {
	err = Sweep(ctx, db, table.Name(), r, func(rows []Row) error {
		var due [][]byte
		for _, raw := range rows {
			row, err := table.Decode(raw.Value)
			if err != nil {
				return err
			}
			if expired(raw.Key, row) {
				due = append(due, raw.Key)
			}
		}
		if len(due) == 0 {
			return nil
		}
		n, err := deleteExpired(ctx, db, table, due, expired)
		if err == nil {
			deleted += n
		}
		return err
	})
	return deleted, err
}

func deleteExpired[T any](ctx context.Context, db DB, table Table[T], keys [][]byte, expired func([]byte, T) bool) (deleted int, err error) {
	err = db.Update(ctx, func(w Writer) error {
		deleted = 0
		values, err := w.Get(table.Name(), keys...)
		if err != nil {
			return err
		}
		for i, value := range values {
			if value == nil {
				continue
			}
			row, err := table.Decode(value)
			if err != nil {
				return err
			}
			if !expired(keys[i], row) {
				continue
			}
			if err := table.Delete(w, keys[i]); err != nil {
				return err
			}
			deleted++
		}
		return nil
	})
	return deleted, err
}
