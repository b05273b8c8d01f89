package presence

import (
	"context"
	"sync"
	"time"

	"nearby/internal/dense"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/spatial"
)

// Memory is the Set of a single process. Its members are never Stale, because
// whoever changes a record renews or removes the member before saying so.
type Memory struct {
	limiter ratelimit.Limiter
	// Times are kept as spans since epoch, on the monotonic clock, so that a wall
	// clock that steps neither keeps people longer nor drops them.
	epoch time.Time

	// A member's row lock covers their entries in the other two.
	rows    dense.Map[person.ID, row]
	extras  dense.Map[person.ID, *Profile]
	indexes sync.Map // of Space to *spatial.Index
}

// row is a Member without pointers. The few profiles that do not fit are in extras.
type row struct {
	fix              privacy.Fix
	at               privacy.Cloaked
	fixedAt, expires time.Duration
	revision         uint64
	pool             PoolKey
	notice           uint32
	shown, precision privacy.Precision
	listed, extra    bool
	name             person.Compact
}

// NewMemory returns an empty set, which spends allowances from the limiter.
func NewMemory(limiter ratelimit.Limiter, now time.Time) *Memory {
	return &Memory{limiter: limiter, epoch: now.Add(-time.Second)}
}

// tick is the resolution of expiry in the index. Its 32 bits last 13 years.
const tick = 100 * time.Millisecond

// Enter implements Set.
func (s *Memory) Enter(ctx context.Context, id person.ID, now time.Time, spend ...ratelimit.Kind) (m Member, present bool, err error) {
	if err := s.limiter.Spend(ctx, id, now, spend...); err != nil {
		return m, false, err
	}
	present = s.read(id, now, &m)
	return m, present, nil
}

// Members implements Set.
func (s *Memory) Members(_ context.Context, now time.Time, ids ...person.ID) ([]Member, error) {
	members := make([]Member, 0, len(ids))
	for _, id := range ids {
		if m := (Member{}); s.read(id, now, &m) {
			members = append(members, m)
		}
	}
	return members, nil
}

func (s *Memory) read(id person.ID, now time.Time, m *Member) (present bool) {
	s.rows.View(id, func(r *row) {
		if present = r.expires > now.Sub(s.epoch); present {
			*m = Member{
				ID: id, Space: Space{r.pool, r.notice}, Fix: r.fix, FixedAt: s.epoch.Add(r.fixedAt),
				At: r.at, Shown: r.shown, Listed: r.listed, Expires: s.epoch.Add(r.expires), Profile: s.profile(id, r),
			}
		}
	})
	return present
}

func (s *Memory) profile(id person.ID, r *row) Profile {
	if r.extra {
		p, _ := s.extras.Get(id)
		return *p
	}
	return Profile{Revision: r.revision, Precision: r.precision, Identity: r.name.Identity()}
}

// Put implements Set.
func (s *Memory) Put(_ context.Context, m Member, _ time.Time) error {
	s.rows.Update(m.ID, func(r *row, _ bool) bool {
		s.write(r, &m)
		return true
	})
	return nil
}

// Renew implements Set.
func (s *Memory) Renew(_ context.Context, m Member, _ time.Time) (bool, error) {
	return s.rows.View(m.ID, func(r *row) { s.write(r, &m) }), nil
}

func (s *Memory) write(r *row, m *Member) {
	p := &m.Profile
	mask := p.Mask()
	name, fits := p.Identity.Compact()
	next := row{
		fix: m.Fix, at: m.At, fixedAt: m.FixedAt.Sub(s.epoch), expires: m.Expires.Sub(s.epoch),
		revision: p.Revision, pool: m.Space.Pool, notice: m.Space.Notice, shown: m.Shown, precision: p.Precision,
		listed: m.Listed, extra: mask != 0 || !fits, name: name,
	}
	stays := r.listed && next.listed && m.Space == Space{r.pool, r.notice}
	if !stays {
		s.unlist(m.ID, r)
	}
	if next.extra && (!r.extra || r.revision != next.revision) {
		s.extras.Put(m.ID, new(*p))
	}
	entry := spatial.Entry{At: m.At.Hash(), ID: m.ID, Stamp: uint32(max(0, next.expires) / tick), Mask: mask}
	if stays {
		s.index(m.Space).Move(r.at.Hash(), entry)
	} else if next.listed {
		s.index(m.Space).Put(entry)
	}
	if r.extra && !next.extra {
		s.extras.Delete(m.ID, nil)
	}
	*r = next
}

func (s *Memory) index(space Space) *spatial.Index {
	index, ok := s.indexes.Load(space)
	if !ok {
		index, _ = s.indexes.LoadOrStore(space, new(spatial.Index))
	}
	return index.(*spatial.Index)
}

// Remove implements Set.
func (s *Memory) Remove(_ context.Context, id person.ID) error {
	s.rows.Delete(id, func(r *row) { s.unlink(id, r) })
	return nil
}

func (s *Memory) unlist(id person.ID, r *row) {
	if r.listed {
		s.index(Space{r.pool, r.notice}).Delete(r.at.Hash(), id)
	}
}

func (s *Memory) unlink(id person.ID, r *row) {
	s.unlist(id, r)
	if r.extra {
		s.extras.Delete(id, nil)
	}
}

// Count implements Set.
func (s *Memory) Count(context.Context, time.Time) (int, error) { return s.rows.Len(), nil }

// Sweep frees the members who had expired by now. It works in short bursts.
func (s *Memory) Sweep(ctx context.Context, now time.Time) {
	deadline := now.Sub(s.epoch)
	s.rows.Sweep(ctx, func(id person.ID, r *row) bool {
		if r.expires > deadline {
			return false
		}
		s.unlink(id, r)
		return true
	})
}
