package roster

import (
	"context"

	"nearby/internal/person"
	"nearby/internal/store"
)

// EditOffline is Edit for many people in one transaction, which is quickest with
// the ids in order. It takes no lock and tells no watcher, so it is for a node that
// serves nobody. Edit is given each person's place in ids.
func (r *Roster) EditOffline(ctx context.Context, ids []person.ID, edit func(int, store.Writer, *Change) error) error {
	return r.db.Update(ctx, func(w store.Writer) error {
		batch := &summing{Writer: w, deltas: map[string]int64{}}
		for i, id := range ids {
			if _, err := r.apply(batch, id, func(w store.Writer, c *Change) error { return edit(i, w, c) }); err != nil {
				return err
			}
		}
		return batch.flush()
	})
}

// summing writes each counter once, however many changes add to it.
type summing struct {
	store.Writer
	deltas map[string]int64
}

func (s *summing) Add(counter string, delta int64) error {
	s.deltas[counter] += delta
	return nil
}

func (s *summing) Counters(prefix string) (map[string]int64, error) {
	if err := s.flush(); err != nil {
		return nil, err
	}
	return s.Writer.Counters(prefix)
}

func (s *summing) flush() error {
	defer clear(s.deltas)
	for counter, delta := range s.deltas {
		if err := s.Writer.Add(counter, delta); err != nil {
			return err
		}
	}
	return nil
}
