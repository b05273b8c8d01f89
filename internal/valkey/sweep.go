package valkey

import (
	"context"
	"math/rand/v2"
	"time"
)

// sweepBatch is the most that one step of a sweep takes from a bucket.
const sweepBatch = "500"

var (
	// Keys: cell, crowd, lease. Arguments: now, and an entry's name, or none for the whole
	// cell. It removes what has expired.
	scrubScript = newScript(luaEntry + `
local now = ARGV[1] + 0
if ARGV[2] then return scrub(ARGV[2], now) end
for _, list in ipairs({redis.call('HVALS', cell), redis.call('ZRANGE', crowd, 0, -1)}) do
	for _, run in ipairs(list) do
		for at = 1, #run - 63, 64 do
			local entry = run:sub(at, at + 63)
			if expiry(entry) <= now then scrub(entry, now) end
		end
	end
end
if (redis.call('GET', KEYS[3]) or 0) + 0 <= now then redis.call('DEL', KEYS[3]) end`)

	// Keys: directory, due. Arguments: listing, now.
	delistScript = newScript(`
if (redis.call('ZSCORE', KEYS[2], ARGV[1]) or 0) + 0 <= ARGV[2] + 0 then
	redis.call('ZREM', KEYS[1], ARGV[1])
	redis.call('ZREM', KEYS[2], ARGV[1])
end`)
)

// Sweep frees the members and cells that had expired by now. Any number of nodes
// may sweep at once, or stop at any point: a thing stays due until all of it is gone.
func (s *Set) Sweep(ctx context.Context, now time.Time) error {
	const groupSize = 128
	// Nodes take the groups in different orders, and so seldom repeat each other's work.
	for _, group := range rand.Perm(buckets / groupSize) {
		busy := make([]*bucket, groupSize)
		for i := range busy {
			busy[i] = &s.buckets[group*groupSize+i]
		}
		for len(busy) > 0 {
			var err error
			if busy, err = s.sweepOnce(ctx, busy, now); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweepOnce takes a batch from each bucket, and returns those that may have more.
func (s *Set) sweepOnce(ctx context.Context, list []*bucket, now time.Time) (busy []*bucket, err error) {
	reads := make([]command, len(list))
	for i, b := range list {
		reads[i] = plain("ZRANGE", b.due, "-inf", millis(now), "BYSCORE", "LIMIT", "0", sweepBatch)
	}
	results, err := s.client.do(ctx, reads...)
	for i := 0; i < len(results) && err == nil; i++ {
		if due, _ := results[i].AsStrSlice(); len(due) > 0 { // do has checked the reply
			busy, err = append(busy, list[i]), s.free(ctx, list[i], due, now)
		}
	}
	return busy, err
}

// free removes things that were due, but for any that has been renewed since.
func (s *Set) free(ctx context.Context, b *bucket, due []string, now time.Time) error {
	var aliases []alias
	var reads, scrubs, deletions []command
	scrub := func(c cell, entry ...string) {
		key := s.cellKey(c)
		scrubs = append(scrubs, scrubScript.call(3, append([]string{key, crowdKey(key), leaseKey(key), millis(now)}, entry...)...))
	}
	for _, name := range due {
		if len(name) == listingSize {
			scrub(parseListing(name))
			deletions = append(deletions, delistScript.call(2, b.directory, b.due, name, millis(now)))
		} else {
			who := alias([]byte(name))
			aliases, reads = append(aliases, who), append(reads, s.fetch(who))
		}
	}
	results, err := s.client.do(ctx, reads...)
	for i := range results {
		r := s.open(aliases[i], textOf(&results[i]))
		if r.held && !expired(r.Expires.UnixMilli(), now) {
			continue
		}
		if r.Listed {
			scrub(s.cellOf(&r), r.entryName())
		}
		deletions = append(deletions, s.deletion(aliases[i], &r))
	}
	if err == nil {
		_, err = s.client.do(ctx, scrubs...)
	}
	if err == nil {
		_, err = s.client.do(ctx, deletions...)
	}
	return err
}
