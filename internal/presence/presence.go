// Package presence holds who is where right now: an ordered set of cloaked
// points whose members expire. It applies filters, and decides nothing about
// who may be in it. Nothing here reaches a disk.
package presence

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/spatial"
)

// Set is the people present for one purpose. An expired member is never
// returned, swept or not. A backend that cannot answer for certain fails with
// fault.Unavailable.
type Set interface {
	// Enter begins a person's request: it spends their allowances, brings this
	// node up to date with the store, and returns them if they are present.
	Enter(ctx context.Context, id person.ID, now time.Time, spend ...ratelimit.Kind) (m Member, present bool, err error)
	// Members returns those of the ids who are present, in the same order.
	Members(ctx context.Context, now time.Time, ids ...person.ID) ([]Member, error)
	// Put adds or replaces a member.
	Put(ctx context.Context, m Member, now time.Time) error
	// Renew is Put for a member as they were read, then changed. It does nothing,
	// and returns false, if they have left since.
	Renew(ctx context.Context, m Member, now time.Time) (bool, error)
	Remove(ctx context.Context, id person.ID) error
	// Nearest appends to dst the listed members that match, nearest first and
	// then by id. It follows an Enter of the same request.
	Nearest(ctx context.Context, q Query, dst []Hit) ([]Hit, error)
	// Count returns how many members are held, some of whom may have just expired.
	Count(ctx context.Context, now time.Time) (int, error)
}

// Space is a group of members who can find one another.
type Space struct {
	Pool PoolKey
	// Notice is the oldest notice whose consent still counts. A notice that needs
	// new consent thus begins an empty space, on every node at once.
	Notice uint32
}

// PoolKey stands for a pool's name.
type PoolKey uint64

// KeyOf returns a pool's key.
func KeyOf(pool person.Pool) PoolKey {
	if pool == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(pool))
	return PoolKey(binary.BigEndian.Uint64(sum[:]))
}

// Member is one person who is present.
type Member struct {
	ID    person.ID
	Space Space
	// Fix is the last accepted fix, and FixedAt when the newest one was taken.
	Fix     privacy.Fix
	FixedAt time.Time
	// At is the cloaked point, and Shown its precision.
	At    privacy.Cloaked
	Shown privacy.Precision
	// Listed says whether the member is in the index, for others to find.
	Listed  bool
	Expires time.Time
	Profile Profile
	// Stale says that the person's record has changed since the member was put.
	// Nobody can find a stale member.
	Stale bool
	// Serial is the backend's own, to tell in Renew what was read.
	Serial uint64
}

// Profile is the part of a person's durable record that searches need. Its
// slices are shared, and never changed.
type Profile struct {
	// Revision changes whenever the record does. It is zero if there is no record.
	Revision  uint64
	Identity  person.Identity
	Precision privacy.Precision
	Tags      []string
	// Card is compact JSON, or nil.
	Card []byte
	// Blocks is whom the person has blocked.
	Blocks IDs
}

// IDs is a sorted list of people.
type IDs []person.ID

// SortIDs sorts a list in place.
func SortIDs(ids []person.ID) IDs {
	slices.SortFunc(ids, person.ID.Compare)
	return ids
}

// Has reports whether the list holds the id. Ids are uniform, so a few guesses
// from the id's value narrow a long list sooner than halving it would.
func (ids IDs) Has(id person.ID) bool {
	value := func(id *person.ID) float64 { return float64(binary.BigEndian.Uint32(id[:])) }
	want, perValue := value(&id), float64(len(ids))/(1<<31)
	low, high, at := 0, len(ids), int(want*perValue)
	for guesses := 0; low < high; guesses++ {
		if at = min(max(at, low), high-1); guesses >= 8 {
			at = (low + high) / 2
		}
		switch order := ids[at].Compare(id); {
		case order == 0:
			return true
		case order < 0:
			low = at + 1
		default:
			high = at
		}
		at += int((want - value(&ids[at])) * perValue)
	}
	return false
}

// The flags in a member's mask spare a search from looking up most profiles.
const (
	hasBlocks = spatial.FlagA
	hasCard   = spatial.FlagB
)

// Mask returns what the index holds of the profile.
func (p *Profile) Mask() (mask spatial.Mask) {
	for _, tag := range p.Tags {
		mask |= spatial.MaskOf(tag)
	}
	if len(p.Blocks) > 0 {
		mask |= hasBlocks
	}
	if len(p.Card) > 0 {
		mask |= hasCard
	}
	return mask
}

// Hit is a member whom a search found.
type Hit struct {
	ID   person.ID
	At   privacy.Cloaked
	Rank geo.Rank
	Card []byte
	// Identity is set only if the query asked for it.
	Identity person.Identity
}

// Position returns the hit's place in the search's order.
func (h *Hit) Position() spatial.Position { return spatial.Position{Rank: h.Rank, ID: h.ID} }
