package people

import (
	"cmp"
	"context"

	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// MaxSourceLength is the longest label for where a consent was given, in characters.
const MaxSourceLength = 64

// CurrentNotices returns the notice to show for each purpose. Any token may ask.
func (s *Service) CurrentNotices(ctx context.Context, caller authz.Caller) ([]consent.Notice, error) {
	if err := s.Limiter.Spend(ctx, caller.ID, s.Now(), caller.Allowance()); err != nil {
		return nil, err
	}
	if err := s.DB.Sync(ctx); err != nil {
		return nil, err
	}
	notices := make([]consent.Notice, len(consent.Purposes))
	for i, p := range consent.Purposes {
		notices[i] = s.Notices.Current(p)
	}
	return notices, nil
}

// Grant records the caller's consent to a version of a purpose's notice. Source
// says where it was given, such as the name of a screen, and may be empty.
func (s *Service) Grant(ctx context.Context, caller authz.Caller, p consent.Purpose, version, source string) (ConsentState, error) {
	if source != "" && !isLabel(source, MaxSourceLength) {
		return ConsentState{}, fault.Field("source", "must be at most %d characters, none of them a control character", MaxSourceLength)
	}
	if err := s.DB.Sync(ctx); err != nil {
		return ConsentState{}, err
	}
	record, err := s.edit(ctx, &caller, ratelimit.Request, func(_ store.Writer, c *roster.Change) error {
		if c.Before.Suspension.Stands(c.At) {
			return roster.Suspended.Err()
		}
		grant, err := s.Notices.Accept(p, version, c.At)
		if err != nil {
			return err
		}
		Enrol(c, &caller)
		if grant.Number != c.Before.Consents[p].Number {
			c.After.Consents[p], c.By = grant, s.act(&caller, source)
		}
		return nil
	})
	return s.consentState(&record, p), err
}

// Withdraw ends the caller's consent to a purpose. They are gone before it returns.
func (s *Service) Withdraw(ctx context.Context, caller authz.Caller, p consent.Purpose) error {
	_, err := s.edit(ctx, &caller, ratelimit.Protect, func(_ store.Writer, c *roster.Change) error {
		c.Withdraw(p, s.act(&caller, ""))
		return nil
	})
	return err
}

func (s *Service) act(caller *authz.Caller, source string) consent.Act {
	act := consent.Act{Actor: consent.ByPerson, Source: cmp.Or(source, "api")}
	if caller.Delegated() {
		act.Actor, act.ActorID = consent.ByService, s.Keys.PersonID(caller.Via)
	}
	return act
}
