package valkey

import (
	"encoding/binary"
	"time"

	"nearby/internal/geo"
	"nearby/internal/presence"
	"nearby/internal/privacy"
)

// record is a member as Valkey holds them. Of their profile it has only the revision.
type record struct {
	presence.Member
	// placement names the member's entry for as long as it stays at one point, and
	// version rises each time that it is rewritten there.
	placement uint64
	version   uint32

	// sealed is the stored value, and held is false if there is none that opens.
	sealed string
	held   bool
}

var order = binary.BigEndian

const recordSize = 7*8 + 2*4 + 2

func (s *Set) seal(who alias, r *record) {
	b := make([]byte, 0, recordSize)
	for _, field := range [...]uint64{
		uint64(r.Space.Pool), uint64(r.FixedAt.UnixNano()), uint64(r.Expires.UnixNano()),
		r.At.Hash().Bits(), r.Profile.Revision, r.Serial, r.placement,
	} {
		b = order.AppendUint64(b, field)
	}
	b = append(order.AppendUint32(order.AppendUint32(b, r.Space.Notice), r.version), byte(r.Shown), 0)
	if r.Listed {
		b[recordSize-1] = 1
	}
	r.sealed, r.held = string(s.records.SealFix(r.Fix, b, who[:])), true
}

func (s *Set) open(who alias, sealed string) (r record) {
	if r.sealed = sealed; sealed == "" {
		return r
	}
	fix, b, err := s.records.OpenFix([]byte(sealed), who[:])
	if err != nil || len(b) != recordSize {
		return r
	}
	field := func(i int) uint64 { return order.Uint64(b[8*i:]) }
	r.Member = presence.Member{
		Space: presence.Space{Pool: presence.PoolKey(field(0)), Notice: order.Uint32(b[56:])},
		Fix:   fix, FixedAt: time.Unix(0, int64(field(1))), Expires: time.Unix(0, int64(field(2))),
		At: privacy.RestoreCloaked(geo.HashFromBits(field(3))), Shown: privacy.Precision(b[64]), Listed: b[65] == 1,
		Profile: presence.Profile{Revision: field(4)}, Serial: field(5),
	}
	r.placement, r.version, r.held = field(6), order.Uint32(b[60:]), true
	return r
}

// stampOf tells a sealed value from every other, since it ends with its tag.
func stampOf(sealed string) string { return sealed[max(len(sealed)-16, 0):] }
