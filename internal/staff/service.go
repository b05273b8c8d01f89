// Package staff holds the use cases of privacy officers, safety analysts and
// administrators. Each one checks its caller's role, spends their allowance, and
// writes the audit log before it returns anything about a person. None returns a
// position, and none grants a consent.
package staff

import (
	"context"
	"time"

	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/safety"
	"nearby/internal/stats"
	"nearby/internal/store"
	"nearby/internal/webhook"
)

// Anyone is the roles of all staff.
const Anyone = authz.Privacy | authz.Safety

// Deps is what the use cases work with.
type Deps struct {
	Retention Retention
	DB        store.DB
	People    *people.Service
	Audit     *auditlog.Log
	Desk      *safety.Desk
	Outbox    *webhook.Outbox
	Stats     *stats.Tracker
	Now       func() time.Time
}

// Service is the use cases.
type Service struct{ deps Deps }

// New returns the use cases, and from then on keeps their records in step with
// the roster and adds them to exports.
func New(deps Deps) *Service {
	records := deps.People.Roster
	records.Witness(deps.Desk.Witness)
	records.Witness(deps.Outbox.Witness)
	records.Witness(func(w store.Writer, c *roster.Change) error {
		if !c.Erased {
			return nil
		}
		if err := stats.Forget(w, c.ID); err != nil {
			return err
		}
		return auditlog.Forget(w, c.ID)
	})
	deps.People.AddSection("safety", deps.Desk.Section)
	deps.People.AddSection("activity", deps.Stats.Section)
	return &Service{deps}
}

// admit checks the caller's role, spends their allowance, and refuses them while they are suspended.
func (s *Service) admit(ctx context.Context, caller authz.Caller, roles authz.Roles) (*Deps, error) {
	if err := caller.Require(roles); err != nil {
		return nil, err
	}
	d, now := &s.deps, s.deps.Now()
	if err := d.People.Limiter.Spend(ctx, caller.ID, now, ratelimit.Backend); err != nil {
		return nil, err
	}
	return d, d.DB.View(ctx, func(r store.Reader) error { return safety.RefuseSuspended(r, caller.ID, now) })
}

// Audit logs what staff do through another package's use case, in the
// transaction of the deed. It refuses staff who are suspended.
func (s *Service) Audit(w store.Writer, caller authz.Caller, deed auditlog.Deed) error {
	now := s.deps.Now()
	if err := safety.RefuseSuspended(w, caller.ID, now); err != nil {
		return err
	}
	return s.deps.Audit.Append(w, caller, deed, now)
}

// errOwnCase keeps staff from judging themselves, and from learning who reported or blocked them.
var errOwnCase = fault.New(fault.Forbidden, "own_case", "this is about you, so another member of staff must handle it")

// read admits the caller, runs look, and audits the deed that it returns. The
// result is withheld unless that is saved. A deed that names nobody and has no
// detail, such as an empty list, is not logged.
func read[T any](ctx context.Context, s *Service, caller authz.Caller, roles authz.Roles, look func(*Deps) (T, auditlog.Deed, error)) (T, error) {
	var none T
	d, err := s.admit(ctx, caller, roles)
	if err != nil {
		return none, err
	}
	result, deed, err := look(d)
	if err == nil && (!deed.Person.IsZero() || len(deed.Others) > 0 || deed.Detail != "") {
		err = d.DB.Update(ctx, func(w store.Writer) error { return d.Audit.Append(w, caller, deed, d.Now()) })
	}
	if err != nil {
		return none, err
	}
	return result, nil
}

// view is read for a use case that needs one consistent state of the store and no more.
func view[T any](ctx context.Context, s *Service, caller authz.Caller, roles authz.Roles, look func(store.Reader) (T, auditlog.Deed, error)) (T, error) {
	return read(ctx, s, caller, roles, func(d *Deps) (result T, deed auditlog.Deed, err error) {
		err = d.DB.View(ctx, func(r store.Reader) (err error) {
			result, deed, err = look(r)
			return err
		})
		return result, deed, err
	})
}

// write admits the caller, and saves a change and its audit entry together or not at all.
func (s *Service) write(ctx context.Context, caller authz.Caller, roles authz.Roles, change func(store.Writer, time.Time) (auditlog.Deed, error)) error {
	d, err := s.admit(ctx, caller, roles)
	if err != nil {
		return err
	}
	return d.DB.Update(ctx, func(w store.Writer) error {
		now := d.Now()
		deed, err := change(w, now)
		if err != nil {
			return err
		}
		return d.Audit.Append(w, caller, deed, now)
	})
}

// edit is write for a change to the record of the deed's person.
func (s *Service) edit(ctx context.Context, caller authz.Caller, roles authz.Roles, deed auditlog.Deed, change func(store.Writer, *roster.Change) error) error {
	d, err := s.admit(ctx, caller, roles)
	if err == nil {
		err = somebody(deed.Person)
	}
	if err != nil {
		return err
	}
	_, err = d.People.Roster.Edit(ctx, deed.Person, func(w store.Writer, edit *roster.Change) error {
		if err := change(w, edit); err != nil {
			return err
		}
		return d.Audit.Append(w, caller, deed, edit.At)
	})
	return err
}

func somebody(id person.ID) error {
	if id.IsZero() {
		return fault.Field("id", "must be a person's id")
	}
	return nil
}
