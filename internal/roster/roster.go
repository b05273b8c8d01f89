package roster

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/store"
)

// Roster reads and changes records.
type Roster struct {
	db  store.DB
	now func() time.Time
	log *slog.Logger

	locks     [4096]sync.Mutex
	witnesses []func(store.Writer, *Change) error
	watchers  []func(context.Context, *Change) error
	sets      []presence.Set
}

// New returns the roster in a store.
func New(db store.DB, now func() time.Time, log *slog.Logger) *Roster {
	return &Roster{db: db, now: now, log: log}
}

// Witness adds a step to the transaction of every change; if it fails, so does
// the change. It is for wiring, before any request.
func (r *Roster) Witness(step func(store.Writer, *Change) error) {
	r.witnesses = append(r.witnesses, step)
}

// Watch adds a step that runs once an edit is saved and before it returns, under
// the person's lock, even if the edit changed nothing. Its failure is only
// logged: the new revision has already made what it would tidy unusable.
func (r *Roster) Watch(step func(context.Context, *Change) error) {
	r.watchers = append(r.watchers, step)
}

// Track names a set that holds people's positions. It is for wiring, before any request.
func (r *Roster) Track(set presence.Set) { r.sets = append(r.sets, set) }

// Evict takes a person out of every set, as far as it can. It is the least that
// must happen when a step to protect them could not be saved.
func (r *Roster) Evict(ctx context.Context, id person.ID) {
	defer r.Lock(id).Unlock()
	for _, set := range r.sets {
		if set.Remove(context.WithoutCancel(ctx), id) != nil {
			return // their backend is down too, so it shows nobody
		}
	}
}

// Lock keeps this node's edits of the person's record, and its other writes of
// their presence, waiting until the returned lock is unlocked. That is how a
// withdrawal wins against a position in flight. People share locks, so nobody
// may hold two.
func (r *Roster) Lock(id person.ID) sync.Locker {
	mu := &r.locks[id.Hash()%uint64(len(r.locks))]
	mu.Lock()
	return mu
}

// Get returns a person's record, which is zero if there is none.
func (r *Roster) Get(ctx context.Context, id person.ID) (Record, error) {
	records, err := r.GetAll(ctx, id)
	if err != nil {
		return Record{}, err
	}
	return records[0], nil
}

// GetAll is Get for many people.
func (r *Roster) GetAll(ctx context.Context, ids ...person.ID) (records []Record, err error) {
	err = r.db.View(ctx, func(tx store.Reader) error {
		records, err = read(tx, ids)
		return err
	})
	return records, err
}

// Load returns a person's record and the profile that goes with it.
func (r *Roster) Load(ctx context.Context, id person.ID) (record Record, profile presence.Profile, err error) {
	err = r.db.View(ctx, func(tx store.Reader) error {
		if record, _, err = Records.Get(tx, id[:]); err == nil {
			profile, err = record.profile(tx, id)
		}
		return err
	})
	return record, profile, err
}

// Profiles returns one profile for each id.
func (r *Roster) Profiles(ctx context.Context, ids []person.ID) ([]presence.Profile, error) {
	profiles := make([]presence.Profile, len(ids))
	err := r.db.View(ctx, func(tx store.Reader) error {
		records, err := read(tx, ids)
		for i := 0; i < len(records) && err == nil; i++ {
			profiles[i], err = records[i].profile(tx, ids[i])
		}
		return err
	})
	return profiles, err
}

func read(tx store.Reader, ids []person.ID) ([]Record, error) {
	keys := make([][]byte, len(ids))
	for i := range ids {
		keys[i] = ids[i][:]
	}
	values, err := tx.Get(Records.Name(), keys...)
	records := make([]Record, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		if values[i] != nil {
			records[i], err = Records.Decode(values[i])
		}
	}
	return records, err
}

func (r *Record) profile(tx store.Reader, id person.ID) (p presence.Profile, err error) {
	p = presence.Profile{Revision: r.Revision, Identity: r.Identity, Precision: r.Precision, Tags: r.Tags, Card: r.Card}
	if r.Blocks > 0 {
		p.Blocks, err = blockedBy(tx, id, r.Blocks)
	}
	return p, err
}

// Count returns how many people are on record, leaving out those who were erased.
func Count(tx store.Reader) (int64, error) {
	counters, err := tx.Counters(peopleCounter)
	return counters[peopleCounter], err
}

const peopleCounter = "people"
