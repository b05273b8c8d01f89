package roster

import (
	"context"
	"maps"
	"reflect"
	"time"

	"nearby/internal/consent"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/store"
)

// Change is one edit of one record.
type Change struct {
	ID            person.ID
	At            time.Time
	Before, After Record
	// By is who acts, for the ledger. An edit of Consents must set it.
	By consent.Act
	// Erased says that all that is held on the person must go.
	Erased bool
	// Blocked is whom the edit newly blocked, if anyone.
	Blocked person.ID
	// Profile goes with After. It is set for watchers.
	Profile presence.Profile
}

// Withdrew reports whether the change ended a consent.
func (c *Change) Withdrew(p consent.Purpose) bool {
	return c.Before.Consents[p].Number != 0 && c.After.Consents[p].Number == 0
}

// Withdraw ends a consent, if it stands.
func (c *Change) Withdraw(p consent.Purpose, by consent.Act) {
	delete(c.After.Consents, p)
	c.By = by
	if p == consent.Courier {
		c.After.Courier.OnShift = false
	}
}

// Erase ends every consent, and leaves only the measures of staff that still stand.
func (c *Change) Erase(w store.Writer, by consent.Act) error {
	c.Erased, c.By = true, by
	c.After = Record{Revision: c.Before.Revision, Suspension: c.After.Suspension, Hiding: c.After.Hiding}
	c.After.DropLapsed(c.At)
	c.After.Suspension.Reason, c.After.Hiding.Reason = "", "" // free text may name the person
	return Blocks.DeletePrefix(w, c.ID[:])
}

// DropLapsed forgets the measures of staff, and the pause, that have run out.
func (r *Record) DropLapsed(now time.Time) {
	for _, measure := range []*Restriction{&r.Suspension, &r.Hiding} {
		if !measure.Stands(now) {
			*measure = Restriction{}
		}
	}
	if !now.Before(r.PausedUntil) {
		r.PausedUntil = time.Time{}
	}
}

// Edit lets edit change After, saves that with its ledger entries, and tells the
// watchers. Like any transaction, edit may run more than once.
func (r *Roster) Edit(ctx context.Context, id person.ID, edit func(store.Writer, *Change) error) (Record, error) {
	defer r.Lock(id).Unlock()
	// A caller who hangs up must not leave the record saved and the watchers untold.
	ctx = context.WithoutCancel(ctx)
	var c *Change
	err := r.db.Update(ctx, func(w store.Writer) (err error) {
		if c, err = r.apply(w, id, edit); err != nil {
			return err
		}
		c.Profile, err = c.After.profile(w, id)
		return err
	})
	if err != nil {
		return Record{}, err
	}
	for _, watch := range r.watchers {
		if err := watch(ctx, c); err != nil {
			r.log.Warn("a change was saved, but presence was not updated", "error", err)
		}
	}
	return c.After, nil
}

func (r *Roster) apply(w store.Writer, id person.ID, edit func(store.Writer, *Change) error) (*Change, error) {
	before, _, err := Records.Get(w, id[:])
	if err != nil {
		return nil, err
	}
	c := &Change{ID: id, At: r.now(), Before: before, After: before}
	c.After.Consents = map[consent.Purpose]consent.Grant{}
	maps.Copy(c.After.Consents, before.Consents)
	if err := edit(w, c); err != nil {
		return nil, err
	}
	return c, r.save(w, c)
}

func (r *Roster) save(w store.Writer, c *Change) error {
	if len(c.After.Consents) == 0 {
		c.After.Consents = nil
	}
	if !c.Erased && reflect.DeepEqual(c.Before, c.After) {
		return nil
	}
	if err := c.Save(w); err != nil {
		return err
	}
	for _, witness := range r.witnesses {
		if err := witness(w, c); err != nil {
			return err
		}
	}
	return nil
}

// Save writes the record and its ledger entries, and tells nobody. It is for
// filling a store that no node has open; everything else goes through Edit.
func (c *Change) Save(w store.Writer) error {
	c.After.Revision = max(c.Before.Revision+1, uint64(c.At.UnixMicro()))
	for _, p := range consent.Purposes {
		if before, after := c.Before.Consents[p], c.After.Consents[p]; before.Number != after.Number {
			if err := consent.Record(w, c.ID, c.After.Revision, p, before, after, c.By, c.At); err != nil {
				return err
			}
		}
	}
	if c.Erased && c.Before.known() == 1 {
		if err := consent.RecordErasure(w, c.ID, c.After.Revision, c.By, c.At); err != nil {
			return err
		}
	}
	if joined := c.After.known() - c.Before.known(); joined != 0 {
		if err := w.Add(peopleCounter, joined); err != nil {
			return err
		}
	}
	if reflect.DeepEqual(c.After, Record{Revision: c.After.Revision}) {
		c.After = Record{}
		return Records.Delete(w, c.ID[:])
	}
	return Records.Put(w, c.ID[:], c.After)
}

func (r *Record) known() int64 {
	if r.Identity == (person.Identity{}) {
		return 0
	}
	return 1
}
