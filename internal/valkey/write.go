package valkey

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"nearby/internal/person"
	"nearby/internal/presence"
)

// A record and its entry are on different shards, so a write takes steps:
//
//  1. If the point changes, fence the old placement and mark its entry as leaving.
//  2. Swap the record, if it is still the one that was read. If not, start again.
//  3. List the new entry, unless its placement has been fenced meanwhile.
//  4. Remove the entry that was leaving.
//
// A search takes the point of an entry that is leaving from the record. So wherever
// a node stops, the person is never shown at a point that their record has left.
const (
	// writeTimeout bounds the steps together, so that a fence outlasts any that it must stop.
	writeTimeout = 10 * time.Second
	fenceMillis  = "20000"
	maxAttempts  = 50
	// leavingFor is how long an entry outlasts a node that died in moving it.
	leavingFor = time.Minute
	// leaseSlack is how far a cell's lease in the directory runs past its last entry,
	// and so how often a busy cell renews it.
	leaseSlack = time.Minute
)

var (
	// Keys: cell, crowd, fence. Arguments: the entry's name, the fence's life, and the latest
	// expiry of an entry that is to stay as leaving. Without that, it goes at once.
	fenceScript = newScript(luaEntry + `
redis.call('SET', KEYS[3], '', 'PX', ARGV[2])
edit(ARGV[1], function(old)
	if not old or not ARGV[3] then return old and '' end
	local ends = math.min(expiry(old), ARGV[3] + 0)
	return not isLeaving(old) and old:sub(1, 17) .. struct.pack('>I2I4', math.floor(ends / 4294967296), ends % 4294967296) .. old:sub(24, 63) .. '\1'
end)`)

	// Keys: records, due. Arguments: alias, the stamp expected, and unless the record
	// is to go, its value, expiry and life. It returns nil, or else what is there instead.
	swapScript = newScript(luaKeep + `
local held = redis.call('HGET', KEYS[1], ARGV[1]) or ''
if held:sub(-16) ~= ARGV[2] then return held end
if ARGV[3] then
	redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
	redis.call('ZADD', KEYS[2], ARGV[4], ARGV[1])
	keep(KEYS[1], ARGV[5])
	keep(KEYS[2], ARGV[5])
else
	redis.call('HDEL', KEYS[1], ARGV[1])
	redis.call('ZREM', KEYS[2], ARGV[1])
end`)

	// Keys: cell, crowd, fence, lease. Arguments: the entry, now, its life.
	// A failover can leave an entry with no record, which no sweep finds while the
	// cell is in use. So a write also checks the oldest entry of a random run, and one of its crowd.
	listScript = newScript(luaKeep + luaEntry + `
local entry, now = ARGV[1], ARGV[2] + 0
if redis.call('EXISTS', KEYS[3]) == 1 then return 'refused' end
local wrote, crowded = edit(entry:sub(1, 13), function(old)
	return not (old and (isLeaving(old) or version(old) >= version(entry))) and entry
end)
if not wrote then return 'refused' end
keep(cell, ARGV[3])
if crowded then keep(crowd, ARGV[3]) end
local run = redis.call('HRANDFIELD', cell, '1', 'WITHVALUES')[2]
for _, other in ipairs({run, #run % 64 == 1 and redis.call('ZRANDMEMBER', crowd) or nil}) do
	if #other >= 64 and expiry(other) <= now then scrub(other, now) end
end
if (redis.call('GET', KEYS[4]) or 0) + 0 < expiry(entry) then return 'unleased' end`)

	// Keys: directory, due. Arguments: listing, the lease's end, its life.
	leaseScript = newScript(luaKeep + `
redis.call('ZADD', KEYS[1], '0', ARGV[1])
redis.call('ZADD', KEYS[2], 'GT', ARGV[2], ARGV[1])
keep(KEYS[1], ARGV[3])
keep(KEYS[2], ARGV[3])`)
)

// Put implements presence.Set.
func (s *Set) Put(ctx context.Context, m presence.Member, now time.Time) error {
	m.Serial = rand.Uint64()
	return s.write(ctx, m.ID, now, func(*record) (record, bool) { return record{Member: m, held: true}, true })
}

// Renew implements presence.Set. Of two renewals that cross, the later expiry and
// the newer revision stand. After a newer Put it does nothing, and returns true.
func (s *Set) Renew(ctx context.Context, m presence.Member, now time.Time) (present bool, err error) {
	err = s.write(ctx, m.ID, now, func(old *record) (record, bool) {
		if present = old.held; !present || old.Serial != m.Serial {
			return record{}, false
		}
		next := record{Member: m, held: true}
		if old.Profile.Revision > m.Profile.Revision {
			// A higher revision is the newer, unless the store was restored from a backup.
			l := []lookup{{id: m.ID, revision: old.Profile.Revision}}
			if s.profiles.answer(ctx, l, true) == nil && l[0].current {
				next.Member = old.Member
				next.ID, next.Profile = m.ID, *l[0].profile
			}
		}
		next.Expires, next.FixedAt = later(m.Expires, old.Expires), later(m.FixedAt, old.FixedAt)
		return next, true
	})
	return present && err == nil, err
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Remove implements presence.Set.
func (s *Set) Remove(ctx context.Context, id person.ID) error {
	return s.write(ctx, id, time.Time{}, func(*record) (record, bool) { return record{}, true })
}

// write replaces a person's record with what decide makes of it, unless that
// returns false. A record that is not held is deleted.
func (s *Set) write(ctx context.Context, id person.ID, now time.Time, decide func(old *record) (record, bool)) error {
	// A caller who hangs up must not leave the steps half done.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	who := aliasOf(s.aliases, id)
	old, guessed, fenced := s.open(who, s.guess(id)), true, false
	for range maxAttempts {
		next, wanted := decide(&old)
		if !wanted && !guessed {
			return nil
		}
		if wanted {
			found, swapped, err := s.swap(ctx, who, &old, &next, fenced, now)
			if err != nil {
				return err
			}
			if !swapped {
				old, guessed = s.open(who, found), false
				continue
			}
			s.remember(id, next.sealed)
			if fenced, err = s.list(ctx, &next, now); err == nil && old.Listed && next.Listed && old.placement != next.placement {
				_, err = s.client.do(ctx, s.fence(&old))
			}
			if err != nil || !fenced {
				return err
			}
		}
		found, err := s.client.text(ctx, s.fetch(who))
		if err != nil || wanted && found != next.sealed {
			return err // or a later write has taken over
		}
		// If the entry was refused and the record is still ours, whoever fenced it may have died.
		old, guessed = s.open(who, found), false
	}
	return unavailable(errContended)
}

// swap takes the first two steps. If the record was not old, it returns what it found.
func (s *Set) swap(ctx context.Context, who alias, old, next *record, fenced bool, now time.Time) (found string, swapped bool, err error) {
	// Versions rise by random steps, so that one lost in a failover is not used again as a nonce.
	const maxStep = 1 << 10
	if old.Listed && next.Listed && old.At == next.At && old.Space == next.Space && !fenced && old.version < math.MaxUint32-2*maxStep {
		next.placement, next.version = old.placement, old.version+1+rand.Uint32N(maxStep)
	} else {
		next.placement, next.version = rand.Uint64(), rand.Uint32()/2
		if old.Listed {
			fence := s.fence(old)
			if next.Listed {
				fence.words = append(fence.words, millis(now.Add(leavingFor)))
			}
			if _, err := s.client.do(ctx, fence); err != nil {
				return "", false, err
			}
		}
	}
	call := s.deletion(who, old)
	if next.held {
		s.seal(who, next)
		call.words = append(call.words, next.sealed, millis(next.Expires), ttl(next.Expires.Sub(now)))
	}
	results, err := s.client.do(ctx, call)
	if err != nil {
		return "", false, err
	}
	return textOf(&results[0]), isNil(&results[0]), nil
}

func (s *Set) fence(old *record) command {
	key := s.cellKey(s.cellOf(old))
	return fenceScript.call(3, key, crowdKey(key), fenceKey(key, old), old.entryName(), fenceMillis)
}

func (s *Set) deletion(who alias, old *record) command {
	b := &s.buckets[who.bucket()]
	return swapScript.call(2, b.records, b.due, string(who[:]), stampOf(old.sealed))
}

// list takes the third step, and sees to it that the directory has the cell.
func (s *Set) list(ctx context.Context, r *record, now time.Time) (refused bool, err error) {
	if !r.Listed {
		return false, nil
	}
	c := s.cellOf(r)
	key := s.cellKey(c)
	outcome, err := s.client.text(ctx, listScript.call(4, key, crowdKey(key), fenceKey(key, r), leaseKey(key), s.entry(r), millis(now), ttl(r.Expires.Sub(now))))
	if outcome != "unleased" {
		return outcome == "refused", err
	}
	b, until := &s.buckets[c.region()], r.Expires.Add(leaseSlack)
	if _, err = s.client.do(ctx, leaseScript.call(2, b.directory, b.due, c.listing(), millis(until), ttl(until.Sub(now)))); err == nil {
		_, err = s.client.do(ctx, plain("SET", leaseKey(key), millis(until), "PX", ttl(until.Sub(now)-backstop)))
	}
	return false, err
}

func fenceKey(cellKey string, r *record) string {
	return string(order.AppendUint64([]byte(cellKey+":fence"), r.placement))
}

// leaseKey holds a time until which the directory is known to have the cell.
func leaseKey(cellKey string) string { return cellKey + ":lease" }
