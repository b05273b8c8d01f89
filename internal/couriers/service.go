// Package couriers holds the use cases of couriers. Their exact position goes to
// dispatch and to the holder of a live share; anyone else gets a bucket, under an
// id and a cloak that are not their social ones.
package couriers

import (
	"context"
	"time"

	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/cursor"
	"nearby/internal/fanout"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// Deps is what the use cases work with.
type Deps struct {
	Config   Config
	DB       store.DB
	Roster   *roster.Roster
	Notices  *consent.Notices
	People   *people.Service
	Limiter  ratelimit.Limiter
	Keys     *privacy.Keys
	Cloak    *privacy.Cloak
	Areas    *privacy.Areas
	Buckets  privacy.Buckets
	Verifier *authz.Verifier
	// Present holds each courier's fix, and lists them as customers may find them.
	Present presence.Set
	// Fleet lists every courier at their standard cloaked point, and holds no fix.
	// Through it dispatch finds those whom Present lists far off, or not at all.
	Fleet presence.Set
	Hub   fanout.Hub
	// MaxStreams is the most streams that this node keeps open.
	MaxStreams int
	Now        func() time.Time
}

// Service is the use cases.
type Service struct {
	Deps
	nearbyCursors, dispatchCursors cursor.Codec
	updates, tickets               *privacy.Sealer
	orders                         *privacy.Hasher
	streams                        streams
}

// New returns the use cases, and from then on keeps presence, shares and streams
// in step with the roster and the store.
func New(ctx context.Context, deps Deps) (*Service, error) {
	keys := deps.Keys
	s := &Service{
		Deps: deps, nearbyCursors: cursor.NewCodec(keys, "couriers"), dispatchCursors: cursor.NewCodec(keys, "dispatch"),
		updates: keys.Sealer("courier update"), tickets: keys.Sealer("share ticket"), orders: keys.Hasher("share order"),
	}
	s.Roster.Witness(endShares)
	s.Roster.Watch(s.follow)
	s.People.AddSection("courier", s.exportCourier)
	s.People.AddSection("shares", s.exportShares)
	return s, s.DB.Follow(ctx, shares.Name(), store.Follower{Reset: s.streams.interrupt, Apply: s.streams.apply})
}

// space returns where a pool's couriers are under the notice now in force.
func (s *Service) space(pool person.Pool) presence.Space {
	return presence.Space{Pool: presence.KeyOf(pool), Notice: s.Notices.Required(consent.Courier)}
}

// enter begins a request that reads couriers: it spends the allowances, and
// brings this node up to date with the store.
func (s *Service) enter(ctx context.Context, payer person.ID, spend ...ratelimit.Kind) (time.Time, error) {
	now := s.Now()
	_, _, err := s.Present.Enter(ctx, payer, now, spend...)
	return now, err
}

// current reports whether a member's fix may be shown.
func (s *Service) current(m *presence.Member) bool {
	return !m.Stale && m.Space.Notice == s.Notices.Required(consent.Courier)
}
