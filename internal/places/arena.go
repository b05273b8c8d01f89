package places

import (
	"slices"
	"strings"
)

// address is where a place is in an arena: a chunk, and an offset in it. It is
// small enough to ride in an index entry.
type address uint32

const (
	alignment  = 8
	offsetBits = 15
	chunkBytes = alignment << offsetBits
	maxChunks  = 1 << (32 - offsetBits)
)

// arena holds places end to end, so that a million of them cost the collector a
// few hundred objects. Bytes are never overwritten: a Place read from it stays valid.
type arena struct {
	chunks []chunk
	tail   int // the chunk being filled, if there are any
	filler strings.Builder
	// freed counts the chunks freed. While it stands still, every address stays good.
	freed int
}

type chunk struct {
	text string
	dead int // bytes of places that were released
}

func footprint(packed string) int { return (2 + len(packed) + alignment - 1) / alignment * alignment }

func (a *arena) at(where address) Place {
	packed, _ := cutSized(a.chunks[where>>offsetBits].text[where%(1<<offsetBits)*alignment:])
	return Place{packed}
}

// add reports false if the arena has no addresses left.
func (a *arena) add(p Place) (address, bool) {
	size := footprint(p.packed)
	if len(a.chunks) == 0 {
		a.chunks = make([]chunk, 1)
	} else if a.filler.Len()+size > chunkBytes && !a.advance() {
		return 0, false
	}
	where := address(a.tail<<offsetBits | a.filler.Len()/alignment)
	var padding [alignment]byte
	a.filler.Write([]byte{byte(len(p.packed)), byte(len(p.packed) >> 8)})
	a.filler.WriteString(p.packed)
	a.filler.Write(padding[:size-2-len(p.packed)])
	a.chunks[a.tail].text = a.filler.String()
	return where, true
}

func (a *arena) advance() bool {
	free := slices.IndexFunc(a.chunks, func(c chunk) bool { return c.text == "" })
	if free < 0 {
		if free = len(a.chunks); free == maxChunks {
			return false
		}
		a.chunks = append(a.chunks, chunk{})
	}
	a.tail = free
	a.filler.Reset()
	a.filler.Grow(chunkBytes)
	return true
}

// release marks a place as dead. Once half of its chunk is, it offers each place
// there to rescue, which must add the live ones again, and frees the chunk.
func (a *arena) release(where address, rescue func(address, Place) error) error {
	number := int(where >> offsetBits)
	c := &a.chunks[number]
	if c.dead += footprint(a.at(where).packed); c.dead < chunkBytes/2 || number == a.tail && !a.advance() {
		return nil
	}
	for offset := 0; offset < len(a.chunks[number].text); {
		next := address(number<<offsetBits | offset/alignment)
		p := a.at(next)
		if err := rescue(next, p); err != nil {
			return err
		}
		offset += footprint(p.packed)
	}
	a.chunks[number] = chunk{}
	a.freed++
	return nil
}
