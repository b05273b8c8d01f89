package valkey

import (
	"strconv"

	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/spatial"
)

const (
	// cellLevel gives cells 611 m tall: so many to a city that they even out over the shards.
	cellLevel = 15
	// regionLevel gives as many regions as there are buckets.
	regionLevel = 5
)

// An entry lists one person in a cell:
//
//	point      5  the end of the cloaked point's geohash
//	placement  8
//	version    4
//	expiry     6  in milliseconds
//	sealed    40  id, revision and mask, with placement and version as the nonce
//	leaving    1  set during a move
//
// A cell is a hash with a field for each of its 64 blocks, so that one command reads
// just those near a search. A field holds a run: up to 32 entries, oldest first. The
// rest of a block's entries are in the cell's crowd, and its run then ends with one
// more byte, the field. A crowd is a sorted set whose scores are all 0, so that entries
// sort by their bytes, which no latitude or 52-bit score limits. An entry never passes
// between a run and a crowd, so a search may read the two at different times.
const (
	pointEnd     = 5
	placementEnd = pointEnd + 8
	versionEnd   = placementEnd + 4
	expiryEnd    = versionEnd + 6
	entryTagSize = 12
	sealedEnd    = expiryEnd + len(person.ID{}) + 8 + 8 + entryTagSize
	entrySize    = sealedEnd + 1

	// blockLevel gives blocks 76 m tall, which a city's centre about fills.
	blockLevel = 18
	runEntries = 32
)

// luaEntry reads those fields, and defines edit(name, change) for the cell and crowd
// that are the first two keys. That gives change the entry which begins with name, if any.
// Change returns nil to leave that as it is, an empty string to remove it, or its
// replacement. Edit returns whether it wrote, and whether the block has a crowd.
const luaEntry = `
local cell, crowd = KEYS[1], KEYS[2]
local function version(entry) return (struct.unpack('>I4', entry, 14)) end
local function expiry(entry)
	local high, low = struct.unpack('>I2I4', entry, 18)
	return high * 4294967296 + low
end
local function isLeaving(entry) return entry:byte(64) == 1 end
local function first(low, high) return redis.call('ZRANGE', crowd, '[' .. low, '[' .. high .. ('\255'):rep(64), 'BYLEX', 'LIMIT', '0', '1')[1] end
local function edit(name, change)
	local a, b = name:byte(1, 2)
	local low = b - b % 16
	local field = string.char(a % 4 * 16 + low / 16)
	local held = redis.call('HGET', cell, field) or ''
	local run, crowded = held, #held % 64 == 1
	if crowded then run = held:sub(1, -2) end
	local at = run:find(name, 1, true)
	local old = at and run:sub(at, at + 63) or crowded and first(name, name) or nil
	local new = change(old)
	if not new then return false end
	if at then
		run = run:sub(1, at - 1) .. run:sub(at + 64) .. new
	elseif not old and #run < 32 * 64 then
		run = run .. new
	else
		if new ~= '' then redis.call('ZADD', crowd, '0', new) end
		if old then redis.call('ZREM', crowd, old) end
		crowded = new ~= '' or first(string.char(a, low), string.char(a, low + 15))
	end
	if crowded then run = run .. field end
	if run == '' then redis.call('HDEL', cell, field) elseif run ~= held then redis.call('HSET', cell, field, run) end
	return true, crowded
end
local function scrub(entry, now)
	edit(entry:sub(1, 13), function(old) return old and expiry(old) <= now and '' end)
end
`

// fields holds the field of each block, in order.
var fields = func() (all [1 << (2 * (blockLevel - cellLevel))]string) {
	for i := range all {
		all[i] = string([]byte{byte(i)})
	}
	return all
}()

const blockShift = 2 * (geo.MaxLevel - blockLevel)

// blockOf returns the number, within its cell, of the block that holds a geohash.
func blockOf(bits uint64) uint64 { return bits >> blockShift % uint64(len(fields)) }

func appendPoint(dst []byte, bits uint64) []byte {
	return order.AppendUint32(append(dst, byte(bits>>32)), uint32(bits))
}

// entryName returns how every version of the record's entry begins, and no other.
func (r *record) entryName() string {
	return string(order.AppendUint64(appendPoint(nil, r.At.Hash().Bits()), r.placement))
}

func (s *Set) entry(r *record) string {
	b := order.AppendUint64(appendPoint(make([]byte, 0, entrySize), r.At.Hash().Bits()), r.placement)
	expiry := r.Expires.UnixMilli()
	b = order.AppendUint32(order.AppendUint16(order.AppendUint32(b, r.version), uint16(expiry>>32)), uint32(expiry))
	b = order.AppendUint64(order.AppendUint64(append(b, r.ID[:]...), r.Profile.Revision), uint64(r.Profile.Mask()))
	return string(append(s.entries.Seal(b[:expiryEnd], b[pointEnd:versionEnd], b[expiryEnd:], nil), 0))
}

// pointOf returns the geohash of an entry of the cell that holds inCell.
func pointOf(entry string, inCell uint64) uint64 {
	return inCell>>40<<40 | uint64(entry[0])<<32 | uint64(order.Uint32([]byte(entry[1:pointEnd])))
}

func expiryOf(entry string) int64 {
	return int64(order.Uint64([]byte(entry[expiryEnd-8:expiryEnd])) << 16 >> 16)
}

// openEntry returns what is sealed in an entry, using scratch as its buffer.
func (s *Set) openEntry(entry string, scratch *[entrySize]byte) (id person.ID, revision uint64, mask spatial.Mask, ok bool) {
	copy(scratch[:], entry)
	b, err := s.entries.Open(scratch[expiryEnd:expiryEnd], scratch[pointEnd:versionEnd], scratch[expiryEnd:sealedEnd], nil)
	if err != nil {
		return id, 0, 0, false
	}
	return person.ID(b), order.Uint64(b[len(id):]), spatial.Mask(order.Uint64(b[len(id)+8:])), true
}

// spaceAlias stands for one space of one set.
type spaceAlias [8]byte

func (s *Set) spaceAlias(space presence.Space) spaceAlias {
	var name [12]byte
	order.PutUint64(name[:], uint64(space.Pool))
	order.PutUint32(name[8:], space.Notice)
	sum := s.spaces.Sum(name[:])
	return spaceAlias(sum[:len(spaceAlias{})])
}

// cell is one cell of one space. Its number is the start of its points' geohashes.
type cell struct {
	space  spaceAlias
	number uint32
}

const cellShift = 2 * (geo.MaxLevel - cellLevel)

func cellAt(space spaceAlias, bits uint64) cell { return cell{space, uint32(bits >> cellShift)} }

func (s *Set) cellOf(r *record) cell { return cellAt(s.spaceAlias(r.Space), r.At.Hash().Bits()) }

func (s *Set) cellKey(c cell) string {
	return s.client.key(strconv.FormatUint(uint64(c.number), 36), string(c.space[:]))
}

func crowdKey(cellKey string) string { return cellKey + ":crowd" }

func (c cell) bits() uint64 { return uint64(c.number) << cellShift }

func (c cell) region() int { return int(c.number >> (2 * (cellLevel - regionLevel))) }

// A listing is a cell's member of its region's directory, and of that bucket's due
// set, where its length tells it from an alias.
const listingSize = 1 + len(spaceAlias{}) + 4

func (c cell) listing() string {
	return string(order.AppendUint32(append(append(make([]byte, 0, listingSize), 'c'), c.space[:]...), c.number))
}

func parseListing(listing string) cell {
	return cell{spaceAlias([]byte(listing[1:])), order.Uint32([]byte(listing[listingSize-4:]))}
}
