package valkey

import (
	"context"
	"sync/atomic"

	"nearby/internal/dense"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// LoadProfiles reads one profile for each id from the store.
type LoadProfiles func(ctx context.Context, ids []person.ID) ([]presence.Profile, error)

// Profiles is a node's bounded cache of people's current profiles. After a Sync
// of the store, it holds none that an acknowledged change has replaced.
type Profiles struct {
	db    store.DB
	load  LoadProfiles
	limit int64

	rows  dense.Map[person.ID, cached]
	bytes atomic.Int64
	// A row is made, with a new ticket, before its load begins. A change deletes the
	// row, so a load that it overtook finds its ticket gone, and keeps nothing.
	// Tickets up to void date from before changes were missed.
	tickets, void atomic.Uint64
}

// cached holds most profiles in itself, which spares the collector millions of objects.
type cached struct {
	ticket, revision uint64
	// extra is set if there are tags, a card or blocks, or the name does not fit.
	extra  *presence.Profile
	loaded bool
	// idle counts the sweeps since the row was last used.
	idle      uint8
	precision privacy.Precision
	name      person.Compact
}

func pack(p *presence.Profile) cached {
	name, fits := p.Identity.Compact()
	c := cached{revision: p.Revision, precision: p.Precision, loaded: true, name: name}
	if p.Mask() != 0 || !fits {
		c.extra = new(*p)
	}
	return c
}

func (c *cached) tell(l *lookup, whole bool) {
	if l.current, l.profile = c.revision == l.revision, c.extra; whole && c.extra == nil {
		l.profile = &presence.Profile{Revision: c.revision, Precision: c.precision, Identity: c.name.Identity()}
	}
}

// NewProfiles returns a cache that follows the roster in db.
func NewProfiles(ctx context.Context, config Config, db store.DB, load LoadProfiles) (*Profiles, error) {
	p := &Profiles{db: db, load: load, limit: int64(config.ProfileCacheMB) << 20}
	return p, db.Follow(ctx, roster.Records.Name(), store.Follower{
		Reset: func() { p.void.Store(p.tickets.Load()) },
		Apply: func(key, _ []byte) error {
			p.rows.Delete(person.ID(key), func(c *cached) { p.bytes.Add(-c.size()) })
			return nil
		},
	})
}

// Bytes returns roughly how much memory the cache holds.
func (p *Profiles) Bytes() int64 { return p.bytes.Load() }

func (c *cached) size() int64 {
	const row, profile, text = 108, 128, 16
	if c.extra == nil {
		return row
	}
	w := c.extra
	size := row + profile + len(w.Identity.Issuer) + len(w.Identity.Subject) + len(w.Card) + len(w.Blocks)*len(person.ID{})
	for _, tag := range w.Tags {
		size += text + len(tag)
	}
	return int64(size)
}

// lookup is a question about one person, and its answer.
type lookup struct {
	id person.ID
	// revision is the one that Valkey holds, and current whether the record has it too.
	revision uint64
	current  bool
	// known says that the cache gave the answer.
	known bool
	// profile may be nil if it has no tags, card or blocks, unless the whole was asked for.
	profile *presence.Profile
	ticket  uint64
}

// recall answers what it can from the cache.
func (p *Profiles) recall(lookups []lookup, whole bool) {
	for i := range lookups {
		lookups[i].known = false
	}
	p.rows.ViewAll(len(lookups), func(i int) person.ID { return lookups[i].id }, func(i int, c *cached) {
		// A revision ahead of the cache's is a change made since this request's Sync.
		l := &lookups[i]
		if l.known = c.loaded && c.ticket > p.void.Load() && c.revision >= l.revision; l.known {
			c.idle = 0
			c.tell(l, whole)
		}
	})
}

// answer fills in the lookups, with at most one read of the store.
func (p *Profiles) answer(ctx context.Context, lookups []lookup, whole bool) error {
	var missed []*lookup
	var ids []person.ID
	p.recall(lookups, whole)
	for i := range lookups {
		if l := &lookups[i]; !l.known {
			l.ticket = p.reserve(l.id)
			missed, ids = append(missed, l), append(ids, l.id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	profiles, err := p.load(ctx, ids)
	if err != nil {
		return err
	}
	for i, l := range missed {
		row := pack(&profiles[i])
		row.tell(l, whole)
		p.keep(l, row)
	}
	return nil
}

// reserve returns the ticket of the person's row, or zero if there is no room for one.
func (p *Profiles) reserve(id person.ID) (ticket uint64) {
	p.rows.Update(id, func(c *cached, found bool) bool {
		if !found && !p.grow(c.size()) {
			return false
		}
		if c.ticket <= p.void.Load() {
			c.ticket, c.loaded = p.tickets.Add(1), false
		}
		ticket = c.ticket
		return true
	})
	return ticket
}

func (p *Profiles) keep(l *lookup, next cached) {
	next.ticket = l.ticket
	p.rows.View(l.id, func(c *cached) {
		if c.ticket == l.ticket && p.grow(next.size()-c.size()) {
			*c = next
		}
	})
}

func (p *Profiles) grow(bytes int64) bool {
	if p.bytes.Add(bytes) > p.limit && bytes > 0 {
		p.bytes.Add(-bytes)
		return false
	}
	return true
}

// maxIdle is how many sweeps a row outlasts unused, while there is room.
const maxIdle = 120

// Sweep drops the rows that have long gone unused. From a cache that is nearly
// full, it drops any that were not used since the last sweep, until there is room.
func (p *Profiles) Sweep(ctx context.Context) error {
	p.rows.Sweep(ctx, func(_ person.ID, c *cached) bool {
		c.idle++
		drop := c.idle > maxIdle || c.ticket <= p.void.Load() || c.idle > 1 && p.bytes.Load() > p.limit/10*8
		if drop {
			p.bytes.Add(-c.size())
		}
		return drop
	})
	return nil
}
