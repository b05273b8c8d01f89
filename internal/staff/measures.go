package staff

import (
	"context"
	"time"

	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/safety"
	"nearby/internal/store"
)

// Measure is the terms of a suspension or a hiding.
type Measure struct {
	Reason string
	// Until is zero for a measure that stands until it is lifted.
	Until time.Time
}

// restriction is one of the two measures that a record can hold.
type restriction struct {
	of             func(*roster.Record) *roster.Restriction
	impose, lift   auditlog.Action
	taken, removed safety.EventType
}

var (
	suspension = restriction{func(r *roster.Record) *roster.Restriction { return &r.Suspension },
		auditlog.Suspend, auditlog.Unsuspend, safety.Suspended, safety.Unsuspended}
	hiding = restriction{func(r *roster.Record) *roster.Restriction { return &r.Hiding },
		auditlog.Hide, auditlog.Unhide, safety.Hidden, safety.Unhidden}
)

// Suspend bars a person before it returns, and closes their open case as actioned.
// It replaces the terms of a suspension that stands.
func (s *Service) Suspend(ctx context.Context, caller authz.Caller, id person.ID, m Measure) error {
	return s.impose(ctx, caller, id, suspension, m)
}

// Unsuspend lifts a suspension, if one stands.
func (s *Service) Unsuspend(ctx context.Context, caller authz.Caller, id person.ID) error {
	return s.lift(ctx, caller, id, suspension)
}

// Hide is Suspend, except that the person is only kept out of others' results, and is not told.
func (s *Service) Hide(ctx context.Context, caller authz.Caller, id person.ID, m Measure) error {
	return s.impose(ctx, caller, id, hiding, m)
}

// Unhide lifts a hiding, if one stands.
func (s *Service) Unhide(ctx context.Context, caller authz.Caller, id person.ID) error {
	return s.lift(ctx, caller, id, hiding)
}

func (s *Service) impose(ctx context.Context, caller authz.Caller, id person.ID, r restriction, m Measure) error {
	deed, until := auditlog.Deed{Action: r.impose, Person: id}, m.Until.UTC()
	if !until.IsZero() {
		deed.Detail = "until " + until.Format(time.RFC3339)
	}
	return s.edit(ctx, caller, authz.Safety, deed, func(w store.Writer, c *roster.Change) error {
		reason, err := safety.CleanText("reason", m.Reason)
		switch {
		case id == caller.ID:
			return errOwnCase
		case err != nil:
			return err
		case reason == "":
			return fault.Field("reason", "must say why")
		case !until.IsZero() && (!until.After(c.At) || until.After(c.At.AddDate(100, 0, 0))):
			return fault.Field("until", "must be in the next 100 years; leave it out for no expiry")
		}
		held := r.of(&c.After)
		if !held.Stands(c.At) {
			held.Since = c.At.UTC()
		}
		held.Until, held.Reason = until, reason
		return safety.NoteMeasure(w, safety.Event{Person: id, Type: r.taken, At: c.At, Staff: caller.ID, Text: reason, Until: until})
	})
}

func (s *Service) lift(ctx context.Context, caller authz.Caller, id person.ID, r restriction) error {
	return s.edit(ctx, caller, authz.Safety, auditlog.Deed{Action: r.lift, Person: id}, func(w store.Writer, c *roster.Change) error {
		if id == caller.ID {
			return errOwnCase
		}
		if *r.of(&c.After) = (roster.Restriction{}); !r.of(&c.Before).Stands(c.At) {
			return nil
		}
		return safety.NoteMeasure(w, safety.Event{Person: id, Type: r.removed, At: c.At, Staff: caller.ID})
	})
}
