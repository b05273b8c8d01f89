package backup

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"nearby/internal/consent"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/store"
	"nearby/internal/store/bolt"
)

// editsAtOnce lets many people's changes share a commit.
const editsAtOnce = 256

var byRestore = consent.Act{Actor: consent.BySystem, Source: "restore"}

// merger leaves each person with the consents that both stores hold, and the
// protections that either holds.
type merger struct {
	node Node
	// current is nil if no store could be opened.
	saved, current *bolt.DB

	mu     sync.Mutex
	report *Report
}

// account is what one store holds on one person.
type account struct {
	roster.Record
	blocks  []roster.Block
	history []consent.Entry
}

func (m *merger) mergeAll(ctx context.Context) error {
	if err := m.mergeEach(ctx, m.saved, false); err != nil || m.current == nil {
		return err
	}
	err := m.mergeEach(ctx, m.current, true)
	if m.report.Found == Damaged && errors.Is(err, bolt.ErrDamaged) {
		return nil
	}
	return err
}

func (m *merger) mergeEach(ctx context.Context, db store.DB, onlyNew bool) error {
	return store.Walk(ctx, db, roster.Records.Name(), store.Range{}, func(rows []store.Row) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(editsAtOnce)
		for _, row := range rows {
			group.Go(func() error {
				id := person.ID(row.Key)
				saved, err := read(ctx, m.saved, id)
				if err != nil || onlyNew && saved.Revision != 0 {
					return err
				}
				current, err := read(ctx, m.current, id)
				if err != nil && !errors.Is(err, bolt.ErrDamaged) {
					return err
				}
				return m.merge(ctx, id, &saved, &current)
			})
		}
		return group.Wait()
	})
}

// read returns as much as it could read, even if it fails.
func read(ctx context.Context, db *bolt.DB, id person.ID) (a account, err error) {
	if db == nil {
		return a, nil
	}
	err = db.View(ctx, func(r store.Reader) error {
		var failures [3]error
		a.Record, _, failures[0] = roster.Records.Get(r, id[:])
		a.blocks, failures[1] = roster.Blocks.List(r, store.Range{Prefix: id[:]})
		a.history, failures[2] = consent.History(r, id)
		return errors.Join(failures[:]...)
	})
	return a, err
}

// erasedSince reports whether the person was erased after saved, even if they have come back.
func (m *merger) erasedSince(saved, current *account) bool {
	if saved.Identity == (person.Identity{}) {
		return false
	}
	if m.report.Found == Later && !current.CreatedAt.Equal(saved.CreatedAt) {
		return true
	}
	return slices.ContainsFunc(current.history, func(e consent.Entry) bool {
		return e.Action == consent.Withdrawn && e.Source == "erasure" && !e.At.Before(saved.CreatedAt) && !slices.Contains(saved.history, e)
	})
}

func (m *merger) merge(ctx context.Context, id person.ID, saved, current *account) error {
	later, erased := m.report.Found == Later, m.erasedSince(saved, current)
	var withdrew, protected, askedAgain bool
	if erased {
		saved = new(account)
	}
	// Other is from the store that the node's is not a copy of.
	other := saved
	_, err := m.node.Roster.Edit(ctx, id, func(w store.Writer, c *roster.Change) (err error) {
		if erased && !later {
			if err := c.Erase(w, byRestore); err != nil {
				return err
			}
		}
		for _, p := range consent.Purposes {
			then, now := saved.Consents[p].Number != 0, c.After.Consents[p].Number != 0
			withdrew = withdrew || later && then && !now
			if now && (!later || !then) {
				c.Withdraw(p, byRestore)
				askedAgain = true
			}
		}
		if saved.Courier.Since.IsZero() {
			c.After.Courier = roster.Enrolment{}
		}
		if !later {
			other = m.salvage(&c.After, current)
		}
		before := c.After
		err = protect(w, c, other)
		protected = !reflect.DeepEqual(before, c.After)
		return err
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	for count, is := range map[*int]bool{
		&m.report.Erased: erased, &m.report.Withdrawn: withdrew, &m.report.Protected: protected, &m.report.AskedAgain: askedAgain,
	} {
		if is {
			*count++
		}
	}
	return err
}

// salvage brings a record from the backup up to date, by a store that is not known
// to be whole or later. It returns the part of current that may be merged.
func (m *merger) salvage(r *roster.Record, current *account) *account {
	switch unknown := r.Identity == (person.Identity{}); {
	case unknown && current.CreatedAt.Before(m.report.TakenAt.Truncate(time.Second)):
		// They joined before the backup and are not in it, so they were erased.
		return &account{Record: roster.Record{Suspension: current.Suspension, Hiding: current.Hiding}}
	case unknown:
		r.Identity, r.Pool, r.CreatedAt = current.Identity, current.Pool, current.CreatedAt
		r.Card, r.Tags = current.Card, current.Tags
	case m.report.Found == Damaged && current.Revision > r.Revision:
		// What they have since taken off their card must not come back.
		r.Card, r.Tags = current.Card, current.Tags
	}
	return current
}

// protect adds the protections that other holds.
func protect(w store.Writer, c *roster.Change, other *account) error {
	r := &c.After
	r.Hidden, r.Precision = r.Hidden || other.Hidden, max(r.Precision, other.Precision)
	if other.PausedUntil.After(c.At) && other.PausedUntil.After(r.PausedUntil) {
		r.PausedUntil = other.PausedUntil
	}
	r.Suspension, r.Hiding = longer(r.Suspension, other.Suspension, c.At), longer(r.Hiding, other.Hiding, c.At)
	for i := 0; i < len(other.blocks) && r.Blocks < roster.MaxBlocks; i++ {
		if err := c.SetBlock(w, other.blocks[i].ID, true); err != nil {
			return err
		}
	}
	// A block that returns is no new evidence against anyone.
	c.Blocked = person.ID{}
	return nil
}

func longer(held, other roster.Restriction, now time.Time) roster.Restriction {
	if other.Stands(now) && (!held.Stands(now) || !held.Until.IsZero() && other.Stands(held.Until)) {
		return other
	}
	return held
}
