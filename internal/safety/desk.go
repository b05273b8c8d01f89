package safety

import (
	"context"
	"errors"
	"slices"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/person"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
	"nearby/internal/webhook"
)

// Desk takes in signals, reports and blocks.
type Desk struct {
	DB      store.DB
	Limiter ratelimit.Limiter
	Outbox  *webhook.Outbox
	// ManyBlocks and ManyReports say when those that one person receives raise a signal.
	ManyBlocks, ManyReports abuse.Threshold
	// RepeatAfter is how long a signal stands for others like it, whichever node raises them.
	RepeatAfter time.Duration
	// ReportsPerDay is how many reports one person may send in a day.
	ReportsPerDay int
	Now           func() time.Time
}

// repeatEvents is how far back a timeline is searched for a signal like a new one.
const repeatEvents = 50

// Raise records a signal, adds it to the person's open case, and tells the app.
func (d *Desk) Raise(ctx context.Context, s abuse.Signal) error {
	return d.DB.Update(ctx, func(w store.Writer) error { return d.raise(w, s) })
}

func (d *Desk) raise(w store.Writer, s abuse.Signal) error {
	// Anyone may have been erased since the evidence was gathered.
	known, err := roster.Known(w, append([]person.ID{s.Person, s.Target}, s.Others...)...)
	if err != nil || !known[0] {
		return err
	}
	e := Event{Person: s.Person, Type: Signalled, At: s.At, Kind: s.Kind, Evidence: s.Evidence}
	if known[1] {
		e.Target = s.Target
	}
	for i, id := range s.Others {
		if known[2+i] {
			e.Others = append(e.Others, id)
		}
	}
	recent, err := events.List(w, store.Range{Prefix: s.Person[:], Reverse: true, Limit: repeatEvents})
	if err != nil || slices.ContainsFunc(recent, func(r Event) bool {
		return r.Kind == e.Kind && r.Target == e.Target && e.At.Sub(r.At).Abs() < d.RepeatAfter
	}) {
		return err
	}
	c, err := openCase(w, s.Person, s.At)
	if err != nil {
		return err
	}
	if c.Signals == nil {
		c.Signals = map[abuse.Kind]int{}
	}
	c.Signals[s.Kind]++
	return errors.Join(
		addToCase(w, &c, &e), w.Add(dayCounter(s.At, string(s.Kind)), 1), w.Add(totalCounters+string(s.Kind), 1),
		d.Outbox.Add(w, webhook.Event{Type: webhook.SignalRaised, At: s.At, Data: webhook.Data{Person: s.Person, Kind: s.Kind, Case: uint64(c.Number)}}),
	)
}

func addToCase(w store.Writer, c *Case, e *Event) error {
	if e.Case = c.Number; e.At.After(c.UpdatedAt) {
		c.UpdatedAt = e.At.UTC()
	}
	return errors.Join(cases.Put(w, c.Number.key(), *c), addEvent(w, e))
}

// Witness counts a new block, and carries out an erasure.
func (d *Desk) Witness(w store.Writer, c *roster.Change) error {
	if c.Erased {
		return erase(w, c.ID)
	}
	if c.Blocked.IsZero() {
		return nil
	}
	known, err := roster.Known(w, c.Blocked)
	if err != nil || !known[0] {
		return err
	}
	return d.tally(w, blockTally, c.Blocked, c.ID, c.At)
}
