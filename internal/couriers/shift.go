package couriers

import (
	"context"
	"time"

	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
)

var (
	errBackendEnrols = fault.New(fault.Forbidden, "missing_role", "only the app's backend enrols a courier, with a service token and Nearby-Subject")
	errNotCourier    = fault.New(fault.Forbidden, "not_a_courier", "the app's backend has not enrolled this person as a courier")
	errOffShift      = fault.New(fault.Conflict, "off_shift", "this courier is not on shift")
)

// Standing is a person's standing as a courier.
type Standing struct {
	// ID is the id that they have as a courier.
	ID person.ID
	roster.Enrolment
}

// Enrol makes a courier of the person whom the app's backend acts for. It grants
// no consent, and begins no shift.
func (s *Service) Enrol(ctx context.Context, caller authz.Caller) (Standing, error) {
	if !caller.Delegated() {
		return Standing{}, errBackendEnrols
	}
	return s.edit(ctx, &caller, ratelimit.Request, func(c *roster.Change) error {
		people.Enrol(c, &caller)
		if c.After.Courier.Since.IsZero() {
			c.After.Courier.Since = c.At.UTC().Truncate(time.Second)
		}
		return nil
	})
}

// Unenrol ends the caller's enrolment, with their shift and its shares.
func (s *Service) Unenrol(ctx context.Context, caller authz.Caller) error {
	_, err := s.edit(ctx, &caller, ratelimit.Protect, func(c *roster.Change) error {
		c.After.Courier = roster.Enrolment{}
		return nil
	})
	return err
}

// StartShift lets the caller report as a courier, and takes them out of people nearby.
func (s *Service) StartShift(ctx context.Context, caller authz.Caller) (Standing, error) {
	if err := s.DB.Sync(ctx); err != nil {
		return Standing{}, err
	}
	return s.edit(ctx, &caller, ratelimit.Request, func(c *roster.Change) error {
		people.Enrol(c, &caller)
		c.After.Courier.OnShift = true
		return working(&c.After, s.Notices.Required(consent.Courier), c.At)
	})
}

// EndShift forgets the caller's position and ends their shares before it returns.
func (s *Service) EndShift(ctx context.Context, caller authz.Caller) error {
	_, err := s.edit(ctx, &caller, ratelimit.Protect, func(c *roster.Change) error {
		c.After.Courier.OnShift = false
		return nil
	})
	return err
}

// Me returns the caller's standing as a courier.
func (s *Service) Me(ctx context.Context, caller authz.Caller) (Standing, error) {
	if err := s.People.Admit(ctx, &caller, ratelimit.Request); err != nil {
		return Standing{}, err
	}
	record, err := s.Roster.Get(ctx, caller.ID)
	if err == nil && record.Courier.Since.IsZero() {
		err = errNotCourier
	}
	return Standing{s.Keys.CourierID(caller.ID), record.Courier}, err
}

// working refuses a record under which no courier's position may be held.
// Required is the oldest notice whose consent counts.
func working(r *roster.Record, required uint32, now time.Time) error {
	switch barred := r.Barred(consent.Courier, required, now); {
	case r.Courier.Since.IsZero():
		return errNotCourier
	case barred != "":
		return barred.Err()
	case !r.Courier.OnShift:
		return errOffShift
	}
	return nil
}

// edit changes the caller's enrolment. If an end to it cannot be saved, their
// position at least goes.
func (s *Service) edit(ctx context.Context, caller *authz.Caller, kind ratelimit.Kind, edit func(*roster.Change) error) (Standing, error) {
	payer, allowance := *caller, kind
	if caller.Delegated() {
		// A courier must not be able to use up what the backend needs to dismiss them.
		payer.ID, allowance = s.Keys.PersonID(caller.Via), ratelimit.Backend
	}
	if err := s.People.Admit(ctx, &payer, allowance); err != nil {
		return Standing{}, err
	}
	record, err := s.Roster.Edit(ctx, caller.ID, func(_ store.Writer, c *roster.Change) error { return edit(c) })
	if err != nil && kind == ratelimit.Protect && fault.From(err).Kind == fault.Unavailable {
		s.Roster.Evict(ctx, caller.ID)
	}
	return Standing{s.Keys.CourierID(caller.ID), record.Courier}, err
}
