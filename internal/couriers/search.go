package couriers

import (
	"context"
	"encoding/binary"
	"math"

	"nearby/internal/authz"
	"nearby/internal/cursor"
	"nearby/internal/geo"
	"nearby/internal/people"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
)

// Search asks for the couriers nearest to a point, which is not kept.
type Search struct {
	From   privacy.Reading
	Radius *geo.Meters
	Limit  *int
	Cursor string
}

// Nearby returns the couriers near a point as anyone may see them: by courier id
// and bucket. The answer is the same for everyone in a pool, because an effect of
// blocks or tags would tell who a courier is.
func (s *Service) Nearby(ctx context.Context, caller authz.Caller, search Search) (found []people.Neighbour, next []byte, err error) {
	if err := caller.RequireNeighbour(); err != nil {
		return nil, nil, err
	}
	now, err := s.enter(ctx, caller.ID, ratelimit.Request, ratelimit.Search)
	if err != nil {
		return nil, nil, err
	}
	record, err := s.Roster.Get(ctx, caller.ID)
	if err != nil {
		return nil, nil, err
	}
	if record.Suspension.Stands(now) {
		return nil, nil, roster.Suspended.Err()
	}
	radius, err := s.Buckets.Radius(search.Radius)
	if err != nil {
		return nil, nil, err
	}
	p := paging{codec: s.nearbyCursors, Query: presence.Query{Space: s.space(caller.Pool), Radius: radius, Now: now}}
	if err := s.turnTo(&p, &caller, &search); err != nil {
		return nil, nil, err
	}
	hits, err := s.Present.Nearest(ctx, p.Query, nil)
	if err != nil {
		return nil, nil, err
	}
	hits, next = p.cut(hits)
	found = make([]people.Neighbour, len(hits))
	for i, hit := range hits {
		found[i] = people.Neighbour{ID: s.Keys.CourierID(hit.ID), Bucket: s.Buckets.Of(hit.Rank)}
	}
	return found, next, nil
}

// paging is the query for one page and one hit more, which shows whether another follows.
type paging struct {
	presence.Query
	codec cursor.Codec
	scope cursor.Scope
}

// turnTo completes a query that has its space and radius.
func (s *Service) turnTo(p *paging, caller *authz.Caller, search *Search) error {
	from, err := s.People.Config.Fix(search.From, 0)
	if err != nil {
		return err
	}
	limit, err := cursor.Limit(search.Limit)
	if err != nil {
		return err
	}
	p.Origin, p.Limit, p.scope.Caller = from.Reveal().Hash(), limit+1, caller.ID
	for _, word := range []uint64{p.Origin.Bits(), math.Float64bits(float64(p.Radius)), uint64(p.Space.Pool)} {
		p.scope.Search = binary.BigEndian.AppendUint64(p.scope.Search, word)
	}
	if search.Cursor == "" {
		return nil
	}
	mark, err := p.codec.Read(search.Cursor, p.scope, p.Now)
	p.After = mark.After
	return err
}

// cut returns the page, and the cursor of the next if there is one.
func (p *paging) cut(hits []presence.Hit) (page []presence.Hit, next []byte) {
	if len(hits) < p.Limit {
		return hits, nil
	}
	page = hits[:p.Limit-1]
	return page, p.codec.Append(nil, cursor.Mark{After: page[len(page)-1].Position()}, p.scope, p.Now)
}
