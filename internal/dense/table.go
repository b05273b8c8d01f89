package dense

import "hash/maphash"

// table finds rows by open addressing. A slot is zero, or holds a row's number
// plus one in its high 24 bits and a piece of the key's hash in the rest.
type table[K comparable, V any] struct {
	slots []uint32
	rows  []row[K, V]
}

type row[K comparable, V any] struct {
	key   K
	value V
}

const minSlots = 8

func slotFor(at int, hash uint64) uint32 { return uint32(at+1)<<8 | uint32(uint8(hash>>32)) }

func rowOf(slot uint32) int { return int(slot>>8) - 1 }

// find returns the key's slot and row, or its first free slot and -1.
func (t *table[K, V]) find(key K, hash uint64) (slot, at int) {
	if len(t.slots) == 0 {
		return 0, -1
	}
	mask := len(t.slots) - 1
	for slot = int(hash) & mask; t.slots[slot] != 0; slot = (slot + 1) & mask {
		if s := t.slots[slot]; uint8(s) == uint8(hash>>32) && t.rows[rowOf(s)].key == key {
			return slot, rowOf(s)
		}
	}
	return slot, -1
}

// home returns what is in the first slot that a hash tries.
func (t *table[K, V]) home(hash uint64) uint32 {
	if len(t.slots) == 0 {
		return 0
	}
	return t.slots[int(hash)&(len(t.slots)-1)]
}

// likely returns the first row that find would compare, or -1, given the hash's home.
func (t *table[K, V]) likely(held uint32, hash uint64) (at int) {
	for slot := int(hash) + 1; held != 0 && uint8(held) != uint8(hash>>32); slot++ {
		held = t.slots[slot&(len(t.slots)-1)]
	}
	return rowOf(held)
}

func (t *table[K, V]) slotOf(at int) (slot int, hash uint64) {
	hash = maphash.Comparable(seed, t.rows[at].key)
	slot, _ = t.find(t.rows[at].key, hash)
	return slot, hash
}

func (t *table[K, V]) add(key K, hash uint64) (at int) {
	at = len(t.rows)
	if at >= len(t.slots)*3/4 {
		t.reindex(max(minSlots, 2*len(t.slots)))
	}
	t.rows = append(Fit(t.rows), row[K, V]{key: key})
	slot, _ := t.find(key, hash)
	t.slots[slot] = slotFor(at, hash)
	return at
}

// remove fills the row's place with the last row.
func (t *table[K, V]) remove(at int) {
	slot, _ := t.slotOf(at)
	t.vacate(slot)
	last := len(t.rows) - 1
	if at != last {
		slot, hash := t.slotOf(last)
		t.slots[slot], t.rows[at] = slotFor(at, hash), t.rows[last]
	}
	t.rows[last] = row[K, V]{}
	t.rows = Fit(t.rows[:last])
	if len(t.slots) > minSlots && last < len(t.slots)/8 {
		t.reindex(len(t.slots) / 2)
	}
}

// vacate frees a slot, and pulls back those whose probe passed over it.
func (t *table[K, V]) vacate(free int) {
	mask := len(t.slots) - 1
	for next := (free + 1) & mask; t.slots[next] != 0; next = (next + 1) & mask {
		home := int(maphash.Comparable(seed, t.rows[rowOf(t.slots[next])].key))
		if (next-home)&mask >= (next-free)&mask {
			t.slots[free], free = t.slots[next], next
		}
	}
	t.slots[free] = 0
}

func (t *table[K, V]) reindex(size int) {
	t.slots = make([]uint32, size)
	for at := range t.rows {
		slot, hash := t.slotOf(at)
		t.slots[slot] = slotFor(at, hash)
	}
}

// Fit returns s with room for one more element and little else. It grows by a
// sixteenth, where append would double, and lets go of a half-empty array.
func Fit[T any](s []T) []T {
	room := len(s) + len(s)/16 + 3
	if len(s) < cap(s) && cap(s) <= 2*room {
		return s
	}
	return append(make([]T, 0, room), s...)
}
