package backup

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"nearby/internal/consent"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/store"
	"nearby/internal/store/bolt"
)

var byRestore = consent.Act{Actor: consent.BySystem, Source: "restore"}

// merger leaves each person with the consents that both stores hold, and the
// protections that either holds.
type merger struct {
	node Node
	// current is nil if no store could be opened.
	saved, current *bolt.DB
	report         *Report
}

// account is what one store holds on one person.
type account struct {
	roster.Record
	blocks []roster.Block
}

// pending is a person to merge.
type pending struct {
	// other is from the store that the node's is not a copy of.
	other account
	// erasures are in the ledger of the store in place, and not in the backup's.
	erasures []erasure
}

type erasure struct {
	key []byte
	consent.Entry
}

// outcome is what the report counts a person under.
type outcome struct{ erased, withdrew, protected, askedAgain bool }

func (m *merger) mergeAll(ctx context.Context) error {
	if err := m.mergeEach(ctx, m.saved); err != nil || m.current == nil {
		return err
	}
	return m.despiteDamage(m.mergeEach(ctx, m.current))
}

// despiteDamage passes over what cannot be read of a store that is known to be damaged.
func (m *merger) despiteDamage(err error) error {
	if m.report.Found == Damaged && errors.Is(err, bolt.ErrDamaged) {
		return nil
	}
	return err
}

// mergeEach merges one store's people in key order, a batch to a commit.
func (m *merger) mergeEach(ctx context.Context, db *bolt.DB) error {
	return store.Walk(ctx, db, roster.Records.Name(), store.Range{}, func(rows []store.Row) error {
		var ids []person.ID
		var people []pending
		err := m.viewBoth(ctx, func(saved, current store.Reader) error {
			for _, row := range rows {
				if skip, err := m.settled(saved, current, row, db == m.current); err != nil {
					return err
				} else if skip {
					continue
				}
				p, err := m.read(saved, current, row.Key)
				if err != nil {
					return err
				}
				ids, people = append(ids, person.ID(row.Key)), append(people, p)
			}
			return nil
		})
		if err != nil {
			return err
		}
		outcomes := make([]outcome, len(ids))
		err = m.node.Roster.EditOffline(ctx, ids, func(i int, w store.Writer, c *roster.Change) (err error) {
			outcomes[i], err = m.merge(w, c, &people[i])
			return err
		})
		for _, o := range outcomes {
			m.report.count(o)
		}
		return err
	})
}

func (m *merger) viewBoth(ctx context.Context, read func(saved, current store.Reader) error) error {
	return m.saved.View(ctx, func(saved store.Reader) error {
		if m.current == nil {
			return read(saved, nil)
		}
		return m.current.View(ctx, func(current store.Reader) error { return read(saved, current) })
	})
}

// settled reports whether a person was merged with the backup's people, or has not
// changed since the backup: every change, a block included, gives a new revision.
func (m *merger) settled(saved, current store.Reader, row store.Row, fromCurrent bool) (bool, error) {
	switch {
	case fromCurrent:
		values, err := saved.Get(roster.Records.Name(), row.Key)
		return err == nil && values[0] != nil, err
	case m.report.Found == Later:
		values, err := current.Get(roster.Records.Name(), row.Key)
		return err == nil && bytes.Equal(values[0], row.Value), err
	}
	return false, nil
}

// read gets as much as it can from a damaged store.
func (m *merger) read(saved, current store.Reader, id []byte) (p pending, err error) {
	if current == nil {
		return p, nil
	}
	other := current
	if m.report.Found == Later {
		other = saved
	}
	var failures [3]error
	p.other.Record, _, failures[0] = roster.Records.Get(other, id)
	p.other.blocks, failures[1] = roster.Blocks.List(other, store.Range{Prefix: id})
	failures[2] = current.Scan(consent.Ledger.Name(), store.Range{Prefix: id}, func(key, _ []byte) error {
		if !consent.IsErasure(key) {
			return nil
		}
		if _, old, err := consent.Ledger.Get(saved, key); old || err != nil {
			return err
		}
		e, _, err := consent.Ledger.Get(current, key)
		// A restore's own entry repeats an earlier erasure, after which they may have come back.
		if err == nil && e.Act != byRestore {
			p.erasures = append(p.erasures, erasure{bytes.Clone(key), e})
		}
		return err
	})
	return p, m.despiteDamage(errors.Join(failures[:]...))
}

// erasedSince reports whether the person was erased after saved, even if they have come back.
func (m *merger) erasedSince(saved, current *account, erasures []erasure) bool {
	if saved.Identity == (person.Identity{}) {
		return false
	}
	if m.report.Found == Later && !current.CreatedAt.Equal(saved.CreatedAt) {
		return true
	}
	return slices.ContainsFunc(erasures, func(e erasure) bool { return !e.At.Before(saved.CreatedAt) })
}

func (m *merger) merge(w store.Writer, c *roster.Change, p *pending) (o outcome, err error) {
	later := m.report.Found == Later
	saved, current := &account{Record: c.Before}, &p.other
	if later {
		saved, current = current, saved
	}
	if o.erased = m.erasedSince(saved, current, p.erasures); o.erased {
		saved = new(account)
	}
	if o.erased && !later {
		// Damage may keep carryErasures from reaching these.
		for _, e := range p.erasures {
			err = errors.Join(err, consent.Ledger.Put(w, e.key, e.Entry))
		}
		if err := errors.Join(err, c.Erase(w, byRestore)); err != nil {
			return o, err
		}
	}
	for _, purpose := range consent.Purposes {
		then, now := saved.Consents[purpose].Number != 0, c.After.Consents[purpose].Number != 0
		o.withdrew = o.withdrew || later && then && !now
		if now && (!later || !then) {
			c.Withdraw(purpose, byRestore)
			o.askedAgain = true
		}
	}
	if saved.Courier.Since.IsZero() {
		c.After.Courier = roster.Enrolment{}
	}
	other := *saved
	if later {
		// The later store's measures are the ones that its timeline and audit log account for.
		other.Suspension, other.Hiding = roster.Restriction{}, roster.Restriction{}
	} else {
		other = *m.salvage(&c.After, current)
	}
	before := c.After
	err = protect(w, c, &other)
	o.protected = !reflect.DeepEqual(before, c.After)
	return o, err
}

// carryErasures keeps the ledger's erasures for the next restore, whose backup may
// hold people whom this one does not.
func (m *merger) carryErasures(ctx context.Context, to store.DB) error {
	if m.current == nil {
		return nil
	}
	return m.despiteDamage(store.Walk(ctx, m.current, consent.Ledger.Name(), store.Range{}, func(rows []store.Row) error {
		b := batch{Table: consent.Ledger.Name()}
		for _, row := range rows {
			if consent.IsErasure(row.Key) {
				b.Keys, b.Values = append(b.Keys, row.Key), append(b.Values, row.Value)
			}
		}
		return to.Update(ctx, b.put)
	}))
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
