package couriers

import (
	"bytes"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// ShareID is random, and has the form of any other id.
type ShareID = person.ID

// End is why a share or a stream is over. The zero value is that it is not.
type End string

// The ends of a share, which are final.
const (
	Revoked End = "revoked"
	Expired End = "expired"
	// Ended stands for every other cause, so that a customer cannot tell the end
	// of a shift from a withdrawal or a suspension.
	Ended End = "ended"
)

const (
	// DefaultShareLength is how long a share lasts if the backend does not say.
	DefaultShareLength = time.Hour
	// MaxOrderBytes is the longest name of an order.
	MaxOrderBytes = 256
)

var (
	errNoShare   = fault.New(fault.NotFound, "share_not_found", "this caller has no such share")
	errOtherPool = fault.New(fault.Forbidden, "other_pool", "this share's courier is in another pool than the customer")
)

// Offer is a share that the backend wants to grant. An issuer may be empty.
type Offer struct {
	Courier, Customer person.Identity
	Length            *time.Duration
	// Order, if set, makes it safe to send the offer again.
	Order string
}

// Share is a share as its customer and the backend see it.
type Share struct {
	ID ShareID
	// Courier is the id that they have as a courier.
	Courier              person.ID
	GrantedAt, ExpiresAt time.Time
	End                  End
	// Position is set only by Poll, and only if one can be shown.
	Position *Position
}

func (s *Service) view(sh *share, now time.Time) Share {
	return Share{ID: sh.ID, Courier: s.Keys.CourierID(sh.Courier.ID), GrantedAt: sh.GrantedAt, ExpiresAt: sh.ExpiresAt, End: s.over(sh, now)}
}

func (s *Service) over(sh *share, now time.Time) End {
	return sh.over(s.Notices.Required(consent.Courier), now)
}

// Grant lets a customer see where a courier on shift is from now on.
func (s *Service) Grant(ctx context.Context, caller authz.Caller, offer Offer) (Share, error) {
	if err := caller.Require(authz.Service); err != nil {
		return Share{}, err
	}
	now, err := s.enter(ctx, caller.ID, ratelimit.Backend)
	if err != nil {
		return Share{}, err
	}
	draft, err := s.draft(caller, &offer, now)
	if err != nil {
		return Share{}, err
	}
	// A node whose clock is ahead may have dated the fix now held later than now.
	if p, _, err := s.latest(ctx, draft.Courier.ID, now); err != nil {
		return Share{}, err
	} else if draft.shows(p) {
		draft.GrantedAt = p.TakenAt.UTC()
	}
	var granted share
	err = s.DB.Update(ctx, func(w store.Writer) (err error) {
		granted, err = s.save(w, draft, now)
		return err
	})
	return s.view(&granted, now), err
}

func (s *Service) draft(caller authz.Caller, offer *Offer, now time.Time) (sh share, err error) {
	if sh.Courier, err = s.party(caller, "courier", offer.Courier); err != nil {
		return sh, err
	}
	if sh.Customer, err = s.party(caller, "customer", offer.Customer); err != nil {
		return sh, err
	}
	length := min(DefaultShareLength, s.Config.MaxShareLength)
	if offer.Length != nil {
		length = *offer.Length
	}
	switch {
	case sh.Courier.ID == sh.Customer.ID:
		return sh, fault.Field("customer", "must not be the courier")
	case length < time.Second || length > s.Config.MaxShareLength:
		return sh, fault.Field("expires_in_s", "must be from 1 to %.0f", s.Config.MaxShareLength.Seconds())
	case len(offer.Order) > MaxOrderBytes:
		return sh, fault.Field("order", "must be at most %d bytes", MaxOrderBytes)
	case offer.Order != "":
		sum := s.orders.Sum([]byte(offer.Order))
		sh.Order = sum[:16]
	}
	var random [32]byte
	_, _ = rand.Read(random[:]) // it cannot fail
	sh.ID, sh.Notice = person.IDFromHash(random), s.Notices.Required(consent.Courier)
	sh.GrantedAt, sh.ExpiresAt = now.UTC(), now.UTC().Add(length)
	return sh, nil
}

func (s *Service) party(caller authz.Caller, field string, named person.Identity) (party, error) {
	if named.Subject == "" {
		return party{}, fault.Field(field+".subject", "is required")
	}
	caller.Roles &= authz.Service // staff roles must not widen whom a backend can name
	who, err := s.Verifier.Identify(caller, named.Subject, named.Issuer)
	return party{s.Keys.PersonID(who), who.Issuer}, err
}

// save stores a share if both sides' records allow it. It returns the live share
// for the same order instead, if there is one.
func (s *Service) save(w store.Writer, sh share, now time.Time) (share, error) {
	courier, _, err := roster.Records.Get(w, sh.Courier.ID[:])
	if err != nil {
		return sh, err
	}
	if err := working(&courier, sh.Notice, now); err != nil {
		return sh, err
	}
	customer, _, err := roster.Records.Get(w, sh.Customer.ID[:])
	if err != nil {
		return sh, err
	}
	if customer.Suspension.Stands(now) {
		return sh, fault.New(fault.Forbidden, "customer_suspended", "the customer is suspended")
	}
	for _, id := range []person.ID{sh.Courier.ID, sh.Customer.ID} {
		live, err := s.liveShares(w, id, now)
		if err != nil {
			return sh, err
		}
		for _, other := range live {
			if sh.Order != nil && bytes.Equal(other.Order, sh.Order) && other.Courier == sh.Courier && other.Customer == sh.Customer {
				return other, nil
			}
		}
		if len(live) >= s.Config.MaxLiveShares {
			return sh, fault.New(fault.Conflict, "too_many_shares", "a courier or a customer can have at most %d live shares; revoke one", s.Config.MaxLiveShares)
		}
	}
	sh.Pool = courier.Pool
	return sh, sh.insert(w)
}

func (s *Service) liveShares(r store.Reader, id person.ID, now time.Time) ([]share, error) {
	list, err := sharesOf(r, id, now)
	return slices.DeleteFunc(list, func(sh share) bool { return s.over(&sh, now) != "" }), err
}

// Revoke ends a share, for the backend or its customer. Nothing that the courier
// sends after it returns reaches the customer. Revoking twice is no error.
func (s *Service) Revoke(ctx context.Context, caller authz.Caller, id ShareID) error {
	var err error
	if caller.Roles.Allows(authz.Service) {
		err = s.Limiter.Spend(ctx, caller.ID, s.Now(), ratelimit.Backend)
	} else {
		err = s.People.Admit(ctx, &caller, ratelimit.Protect)
	}
	// A share must be revocable while the limiter is down.
	if err != nil && fault.From(err).Kind != fault.Unavailable {
		return err
	}
	return s.DB.Update(context.WithoutCancel(ctx), func(w store.Writer) error {
		sh, found, err := shares.Get(w, id[:])
		if err != nil {
			return err
		}
		if !found || !sh.openTo(&caller) {
			return errNoShare
		}
		return sh.finish(w, Revoked, s.Now())
	})
}

// openTo reports whether the caller is the customer, or a backend of both sides.
func (sh *share) openTo(caller *authz.Caller) bool {
	if caller.Roles.Allows(authz.Service) {
		return caller.Knows(sh.Courier.Issuer) && caller.Knows(sh.Customer.Issuer)
	}
	return caller.ID == sh.Customer.ID
}

// Shares returns the live shares that the caller holds as a customer.
func (s *Service) Shares(ctx context.Context, caller authz.Caller) (held []Share, err error) {
	if err := caller.RequirePerson(); err != nil {
		return nil, err
	}
	now, err := s.enter(ctx, caller.ID, ratelimit.Request)
	if err != nil {
		return nil, err
	}
	var live []share
	err = s.DB.View(ctx, func(r store.Reader) (err error) {
		live, err = s.liveShares(r, caller.ID, now)
		return err
	})
	for i := range live {
		if sh := &live[i]; sh.openTo(&caller) && sh.Pool == caller.Pool {
			held = append(held, s.view(sh, now))
		}
	}
	return held, err
}

// Poll returns a share, with the courier's position while it is live.
func (s *Service) Poll(ctx context.Context, caller authz.Caller, id ShareID) (Share, error) {
	sh, now, err := s.visit(ctx, &caller, id)
	if err != nil || s.over(&sh, now) != "" {
		return s.view(&sh, now), err
	}
	p, held, err := s.latest(ctx, sh.Courier.ID, now)
	if !held || !sh.shows(p) {
		return s.view(&sh, now), err
	}
	// The position may be newer than a revocation that came after the first read.
	sh, err = s.load(ctx, id)
	view := s.view(&sh, s.Now())
	if err == nil && view.End == "" {
		view.Position = &p
	}
	return view, err
}

// visit begins a request about a share that is open to the caller.
func (s *Service) visit(ctx context.Context, caller *authz.Caller, id ShareID) (sh share, now time.Time, err error) {
	backend := caller.Roles.Allows(authz.Service)
	if err := caller.RequirePerson(); err != nil && !backend {
		return sh, now, err
	}
	if now, err = s.enter(ctx, caller.ID, caller.Allowance()); err != nil {
		return sh, now, err
	}
	switch sh, err = s.load(ctx, id); {
	case err != nil:
	case !sh.openTo(caller):
		err = errNoShare
	case !backend && caller.Pool != sh.Pool:
		err = errOtherPool
	}
	return sh, now, err
}

func (s *Service) load(ctx context.Context, id ShareID) (sh share, err error) {
	err = s.DB.View(ctx, func(r store.Reader) (err error) {
		var found bool
		if sh, found, err = shares.Get(r, id[:]); err == nil && !found {
			return errNoShare
		}
		return err
	})
	return sh, err
}
