package people

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/cursor"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
)

var errNoShake = fault.New(fault.NotFound, "shake_not_found", "this caller has no such shake, or it is over; shake again")

// Shaken answers a shake.
type Shaken struct {
	// Held is an impossible jump, which does not count until another shake confirms it.
	Held bool
	Beat Beat
	// Wait is how long it is until the matches can be read, and Remaining until they no longer can.
	Wait, Remaining time.Duration
}

// Shake enters the caller, at a position measured age ago, among those who shake
// now. Only the cloaked point is kept.
func (s *Shakes) Shake(ctx context.Context, caller authz.Caller, reading privacy.Reading, age time.Duration) (Shaken, error) {
	if err := caller.RequireNeighbour(); err != nil {
		return Shaken{}, err
	}
	fix, err := s.people.Config.Fix(reading, age)
	if err != nil {
		return Shaken{}, err
	}

	defer s.people.Roster.Lock(caller.ID).Unlock()
	v := visit{now: s.people.Now()}
	nearby, present, err := s.people.Present.Enter(ctx, caller.ID, v.now, ratelimit.Request, ratelimit.Move)
	if err != nil {
		return Shaken{}, err
	}
	if err := s.review(ctx, &caller, &v); err != nil {
		return Shaken{}, err
	}
	if fix.Mocked() {
		s.people.Monitor.Mocked(caller.ID, v.now)
	}
	v.Fix, v.FixedAt = fix, v.now.Add(-age)
	// A fix that people nearby would not take as a move must show no new point here.
	if present && (geo.Distance(nearby.Fix.Reveal(), fix.Reveal()) < MinMove || age > 0 && v.FixedAt.Before(nearby.FixedAt)) {
		v.Fix, v.FixedAt = nearby.Fix, slices.MaxFunc([]time.Time{v.FixedAt, nearby.FixedAt}, time.Time.Compare)
	}
	if s.people.place(&v); v.off {
		return Shaken{}, roster.OffHere.Err()
	}
	hold, err := s.people.Monitor.Moved(ctx, Move{caller.ID, v.At, v.Shown, v.Fix.Accuracy(), v.FixedAt, v.now})
	if hold || err != nil {
		return Shaken{Held: true}, err
	}

	beat := s.beatOf(v.now)
	// The shake outlasts the answers of the next beat, which it is among.
	v.Fix, v.FixedAt, v.Expires = privacy.Fix{}, v.now, v.now.Add(s.closes(beat+1).Sub(v.now)+grace)
	shaken := Shaken{Beat: beat, Wait: s.opens(beat).Sub(v.now), Remaining: s.closes(beat).Sub(v.now)}
	return shaken, s.set(beat).Put(ctx, v.Member, v.now)
}

// review applies the caller's stored record to a visit, and refuses them if it
// keeps them from shaking.
func (s *Shakes) review(ctx context.Context, caller *authz.Caller, v *visit) (err error) {
	var record roster.Record
	if record, v.Profile, err = s.people.Roster.Load(ctx, caller.ID); err != nil {
		return err
	}
	v.ID, v.Space = caller.ID, presence.Space{Pool: presence.KeyOf(caller.Pool), Notice: s.people.Notices.Required(consent.Shake)}
	v.rule = s.rule(&record, v.now)
	return v.rule.Err()
}

// Matches fills the page with the people who shook along with one of the
// caller's shakes, nearest first from cloaked point to cloaked point. Until all
// who could match have had their turn it returns only how long to wait, because
// a list that grew would tell when each of them shook.
func (s *Shakes) Matches(ctx context.Context, caller authz.Caller, beat Beat, limit *int, after string, page *Page) (wait time.Duration, err error) {
	if err := caller.RequireNeighbour(); err != nil {
		return 0, err
	}
	v := visit{now: s.people.Now()}
	if current := s.beatOf(v.now); beat < current-rounds || beat > current+1 || !v.now.Before(s.closes(beat)) {
		return 0, cmp.Or(s.people.Admit(ctx, &caller, ratelimit.Request), error(errNoShake))
	}
	cost := searchCost
	if wait = max(0, s.opens(beat).Sub(v.now)); wait > 0 {
		cost = requestCost
	}
	mine, present, err := s.set(beat).Enter(ctx, caller.ID, v.now, cost...)
	if err != nil {
		return 0, err
	}
	if err := s.review(ctx, &caller, &v); err != nil {
		return 0, err
	}
	if !present || mine.Stale || mine.Space != v.Space {
		return 0, errNoShake
	}
	q := presence.Query{
		Space: v.Space, Origin: mine.At.Hash(), Radius: s.radius, Now: v.now,
		Viewer: caller.ID, Blocks: v.Profile.Blocks, Identities: caller.Delegated(),
	}
	size, err := cursor.Limit(limit)
	if page.People, page.Next = page.People[:0], page.Next[:0]; err != nil || wait > 0 {
		return wait, err
	}
	scope := cursor.Scope{Caller: caller.ID, Search: binary.BigEndian.AppendUint64(nil, uint64(beat))}
	if after != "" {
		mark, err := s.cursors.Read(after, scope, v.now)
		if err != nil {
			return 0, err
		}
		q.After = mark.After
	}

	q.Limit = size + 1 // one more shows whether there is another page
	if page.hits, err = s.around(ctx, beat, q, page.hits[:0]); err != nil {
		return 0, err
	}
	s.people.fill(page, size, &caller, mine.At, &q, s.cursors, scope)
	return 0, nil
}

// around merges the nearest of a beat and of its two neighbours. Someone who
// shook in several of them comes once.
func (s *Shakes) around(ctx context.Context, beat Beat, q presence.Query, hits []presence.Hit) (_ []presence.Hit, err error) {
	for b := beat - 1; b <= beat+1; b++ {
		if hits, err = s.set(b).Nearest(ctx, q, hits); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(hits, func(a, b presence.Hit) int { return cmp.Or(cmp.Compare(a.Rank, b.Rank), a.ID.Compare(b.ID)) })
	seen := make(map[person.ID]bool, len(hits))
	return slices.DeleteFunc(hits, func(h presence.Hit) bool {
		again := seen[h.ID]
		seen[h.ID] = true
		return again
	}), nil
}
