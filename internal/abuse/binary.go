package abuse

import (
	"encoding/binary"
	"errors"

	"nearby/internal/geo"
	"nearby/internal/privacy"
)

// stateFormat must rise with any change to the fields that State.fields visits.
const stateFormat = 2

var errBadState = errors.New("abuse: a state is damaged, or of another format")

// AppendBinary implements encoding.BinaryAppender. A trail alone takes under 60 bytes.
func (s *State) AppendBinary(dst []byte) ([]byte, error) {
	c := codec{data: append(dst, stateFormat)}
	s.fields(&c)
	return c.data, nil
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler. It leaves the state zero if it fails.
func (s *State) UnmarshalBinary(data []byte) error {
	*s = State{}
	if len(data) == 0 || data[0] != stateFormat {
		return errBadState
	}
	c := codec{data: data[1:], reading: true}
	if s.fields(&c); c.failed || len(c.data) > 0 {
		*s = State{}
		return errBadState
	}
	return nil
}

// codec reads or writes varints, so that one list of fields serves both ways.
type codec struct {
	data            []byte
	reading, failed bool
}

// field reads or writes a number, and reports whether it is other than zero.
func field[T ~uint8 | ~uint16 | ~int16 | ~uint32 | ~uint64](c *codec, v *T) bool {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*v))
	} else if value, n := binary.Varint(c.data); n > 0 {
		*v, c.data = T(value), c.data[n:]
	} else {
		c.failed = true
	}
	return *v != 0
}

func (s *State) fields(c *codec) {
	s.last.fields(c)
	s.other.fields(c)
	s.jumps.fields(c)
	field(c, &s.farJumpLeft)
	field(c, &s.dash)
	if field(c, &s.seen.until) {
		for i := range s.seen.bits {
			field(c, &s.seen.bits[i])
		}
	}
	if !field(c, &s.until) {
		return
	}
	for i := range s.hops {
		s.hops[i].fields(c)
	}
	s.probes.fields(c)
	s.mocked.fields(c)
	field(c, &s.withdrewAt)
	for i := range s.quietUntil {
		field(c, &s.quietUntil[i])
	}
	s.ring.fields(c)
}

func (p *point) fields(c *codec) {
	if !field(c, &p.arrived) {
		return
	}
	bits := p.at.Hash().Bits()
	field(c, &bits)
	p.at = privacy.RestoreCloaked(geo.HashFromBits(bits))
	field(c, &p.age)
	field(c, &p.accuracy)
	field(c, &p.marks)
}

func (t *tally) fields(c *codec) {
	if field(c, &t.until) {
		field(c, &t.weight)
		field(c, &t.events)
	}
}

func (r *ring) fields(c *codec) {
	if !field(c, &r.until) {
		return
	}
	field(c, &r.north)
	field(c, &r.east)
	field(c, &r.sightings)
	for i := range r.watchers {
		if w := &r.watchers[i]; field(c, &w.sightings) {
			for j := range w.id {
				field(c, &w.id[j])
			}
		}
	}
}
