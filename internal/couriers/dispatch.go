package couriers

import (
	"cmp"
	"context"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/spatial"
)

// The usual and the greatest radius of a dispatch search.
const (
	DefaultDispatchRadius geo.Meters = 20_000
	MaxDispatchRadius     geo.Meters = 200_000
)

// Located is a courier as dispatch sees them.
type Located struct {
	// ID is the id that they have as a courier.
	ID       person.ID
	Identity person.Identity
	Position
	Distance geo.Meters
}

// Dispatch returns the exact nearest couriers, among those whom the backend acts
// for. Issuer and pool choose the pool, as they do when it acts for a person.
func (s *Service) Dispatch(ctx context.Context, caller authz.Caller, issuer string, pool person.Pool, search Search) (found []Located, next []byte, err error) {
	// Any subject would do: all of an issuer's people with one claim share a pool.
	anyone, err := s.Verifier.ActFor(caller, caller.Identity.Subject, issuer, pool)
	if err != nil {
		return nil, nil, err
	}
	now, err := s.enter(ctx, caller.ID, ratelimit.Backend)
	if err != nil {
		return nil, nil, err
	}
	radius := *cmp.Or(search.Radius, new(DefaultDispatchRadius))
	if !(radius >= 0 && radius <= MaxDispatchRadius) {
		return nil, nil, fault.Field("radius_m", "must be from 0 to %.0f", MaxDispatchRadius)
	}
	p := paging{codec: s.dispatchCursors, Query: presence.Query{Space: s.space(anyone.Pool), Radius: radius, Now: now}}
	if err := s.turnTo(&p, &caller, &search); err != nil {
		return nil, nil, err
	}
	hits, members, err := s.exactNearest(ctx, p.Query, &caller)
	if err != nil {
		return nil, nil, err
	}
	hits, next = p.cut(hits)
	found = make([]Located, len(hits))
	for i, hit := range hits {
		m := members[hit.ID]
		found[i] = Located{s.Keys.CourierID(m.ID), m.Profile.Identity, positionOf(m, now), hit.Rank.Meters()}
	}
	return found, next, nil
}

// exactNearest answers a query by true distance, which no index holds. A fix is
// within the cloak's reach of its cloaked point, so it walks the cloaked order
// until that is a reach beyond the last hit that could make the page.
func (s *Service) exactNearest(ctx context.Context, q presence.Query, caller *authz.Caller) ([]presence.Hit, map[person.ID]*presence.Member, error) {
	const firstBatch, maxBatch = 32, 512
	reach := s.Cloak.Reach(privacy.Standard)
	walk := q
	walk.Radius, walk.Limit = q.Radius+reach, q.Limit+firstBatch
	walk.After = spatial.Position{Rank: max(0, q.After.Rank.Meters()-reach).Rank()}

	var (
		page    spatial.Page
		cloaked []presence.Hit
	)
	page.Reset(q.Spatial())
	members := map[person.ID]*presence.Member{}
	for {
		var err error
		if cloaked, err = s.Fleet.Nearest(ctx, walk, cloaked[:0]); err != nil {
			return nil, nil, err
		}
		ids := make([]person.ID, 0, len(cloaked))
		for i := range cloaked {
			if members[cloaked[i].ID] == nil { // one who moves can be met twice
				ids = append(ids, cloaked[i].ID)
			}
		}
		batch, err := s.Present.Members(ctx, q.Now, ids...)
		if err != nil {
			return nil, nil, err
		}
		exact := make([]spatial.Entry, 0, len(batch))
		for i := range batch {
			if m := &batch[i]; !m.Stale && m.Space == q.Space && caller.Knows(m.Profile.Identity.Issuer) {
				members[m.ID], exact = m, append(exact, spatial.Entry{At: m.Fix.Reveal().Hash(), ID: m.ID})
			}
		}
		page.Offer(exact)
		if best := page.Hits(); len(best) == q.Limit {
			walk.Radius = best[q.Limit-1].Rank.Meters() + reach
		}
		if len(cloaked) < walk.Limit || cloaked[walk.Limit-1].Rank > walk.Radius.Rank() {
			break
		}
		walk.After, walk.Limit = cloaked[walk.Limit-1].Position(), min(4*walk.Limit, maxBatch)
	}
	hits := make([]presence.Hit, 0, q.Limit)
	for _, hit := range page.Hits() {
		hits = append(hits, presence.Hit{ID: hit.ID, Rank: hit.Rank})
	}
	return hits, members, nil
}
