package people

import (
	"context"
	"time"

	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// Account is what a person may know of their own standing.
type Account struct {
	ID       person.ID
	Settings roster.Settings
	Consents []ConsentState
	// Unseen is the rule that keeps them from others, if any.
	Unseen roster.Rule
	// Suspension has no reason, because staff may name a reporter there.
	Suspension roster.Restriction
	// Expires is zero unless they are present.
	Expires time.Time
}

// ConsentState is where a person stands on one purpose.
type ConsentState struct {
	Purpose consent.Purpose
	Grant   consent.Grant
	// Counts is false with no grant, or one that a newer notice has ended.
	Counts bool
	// Current is the version of the notice to show.
	Current string
}

// Me returns the caller's account. It stores nothing, so it works before any consent.
func (s *Service) Me(ctx context.Context, caller authz.Caller) (Account, error) {
	if err := s.Admit(ctx, &caller, ratelimit.Request); err != nil {
		return Account{}, err
	}
	if err := s.DB.Sync(ctx); err != nil {
		return Account{}, err
	}
	record, err := s.Roster.Get(ctx, caller.ID)
	if err != nil {
		return Account{}, err
	}
	return s.account(ctx, caller.ID, &record)
}

// account fails only if presence cannot be read, and then shows the person as absent.
func (s *Service) account(ctx context.Context, id person.ID, record *roster.Record) (Account, error) {
	v, err := s.inspect(ctx, id, record)
	record.DropLapsed(v.now)
	a := Account{ID: id, Settings: record.Settings, Unseen: v.told(), Suspension: record.Suspension, Expires: v.Expires}
	a.Suspension.Reason = ""
	for _, p := range consent.Purposes {
		a.Consents = append(a.Consents, s.consentState(record, p))
	}
	return a, err
}

func (s *Service) consentState(record *roster.Record, p consent.Purpose) ConsentState {
	grant := record.Consents[p]
	return ConsentState{p, grant, grant.Number >= s.Notices.Required(p), s.Notices.Current(p).Version}
}

// inspect judges a person's presence by their record, and changes nothing.
func (s *Service) inspect(ctx context.Context, id person.ID, record *roster.Record) (visit, error) {
	v, err := s.look(ctx, id)
	if v.rule = record.Barred(consent.Nearby, s.Notices.Required(consent.Nearby), v.now); v.rule == "" {
		v.rule, _ = record.Unseen(v.now)
	}
	return v, err
}

// Admit checks that the caller is a person with some of an allowance left.
func (s *Service) Admit(ctx context.Context, caller *authz.Caller, kind ratelimit.Kind) error {
	if err := caller.RequirePerson(); err != nil {
		return err
	}
	err := s.Limiter.Spend(ctx, caller.ID, s.Now(), kind)
	if err != nil && kind == ratelimit.Protect && fault.From(err).Kind == fault.Unavailable {
		return nil // someone must be able to protect themself while the limiter is down
	}
	return err
}

// edit changes the caller's own record. If a step to protect themself cannot be
// saved, they at least leave the index.
func (s *Service) edit(ctx context.Context, caller *authz.Caller, kind ratelimit.Kind, edit func(store.Writer, *roster.Change) error) (roster.Record, error) {
	if err := s.Admit(ctx, caller, kind); err != nil {
		return roster.Record{}, err
	}
	record, err := s.Roster.Edit(ctx, caller.ID, edit)
	if err != nil && kind == ratelimit.Protect && fault.From(err).Kind == fault.Unavailable {
		s.Roster.Evict(ctx, caller.ID)
	}
	return record, err
}

// Enrol puts the caller's name on their record, as any edit that stores something of theirs must.
func Enrol(c *roster.Change, caller *authz.Caller) {
	c.After.Identity, c.After.Pool = caller.Identity, caller.Pool
	if c.After.CreatedAt.IsZero() {
		c.After.CreatedAt = c.At.UTC().Truncate(time.Second)
	}
}
