package privacy

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	chance "math/rand/v2"
	"slices"
	"sync/atomic"
)

// ErrSeal means that a value was altered, or sealed for another use or owner.
var ErrSeal = errors.New("the sealed value does not open")

// sealsPerKey is how many values a key seals, on average. With random nonces,
// AES-GCM allows 256 times as many, and the odds of reaching that are e^-256.
const sealsPerKey = 1 << 24

// Sealer encrypts and authenticates values that leave the process, with AES-256-GCM.
// A sealed value begins with the random salt from which its key is derived, and ends
// with a tag of 16 bytes. Each process keeps changing salts of its own, so no key wears out.
type Sealer struct {
	keys        *Hasher
	sealsPerKey uint32
	current     atomic.Pointer[saltedKey]
	// known holds keys that have opened something, by their salt's first byte.
	known [256]atomic.Pointer[saltedKey]
}

type salt [12]byte

type saltedKey struct {
	salt salt
	aead cipher.AEAD
}

// Sealer returns the sealer for one use.
func (k *Keys) Sealer(label string) *Sealer {
	s := &Sealer{keys: k.Hasher("seal/" + label), sealsPerKey: sealsPerKey}
	s.changeKey()
	return s
}

func (s *Sealer) changeKey() {
	var fresh salt
	_, _ = rand.Read(fresh[:]) // it cannot fail
	s.current.Store(s.keyOf(fresh))
}

func (s *Sealer) keyOf(salt salt) *saltedKey {
	aead, err := cipher.NewGCMWithRandomNonce(newAES(s.keys.Sum(salt[:])))
	if err != nil {
		panic(err) // only a cipher other than AES can be wrong
	}
	return &saltedKey{salt, aead}
}

func newAES(key [32]byte) cipher.Block {
	block, err := aes.NewCipher(key[:])
	if err != nil {
		panic(err) // only the key's length can be wrong
	}
	return block
}

// Seal appends the sealed form of plain to dst. It opens only with the same owner.
func (s *Sealer) Seal(dst, plain, owner []byte) []byte {
	// A count of uses would be one more cache line that every core writes.
	if chance.Uint32N(s.sealsPerKey) == 0 {
		s.changeKey()
	}
	key := s.current.Load()
	dst = slices.Grow(dst, len(key.salt)+len(plain)+key.aead.Overhead())
	return key.aead.Seal(append(dst, key.salt[:]...), nil, plain, owner)
}

// Open appends the plain form of sealed to dst.
func (s *Sealer) Open(dst, sealed, owner []byte) ([]byte, error) {
	if len(sealed) < len(salt{}) {
		return nil, ErrSeal
	}
	slot := &s.known[sealed[0]]
	key := slot.Load()
	unknown := key == nil || key.salt != salt(sealed)
	if unknown {
		key = s.keyOf(salt(sealed))
	}
	plain, err := key.aead.Open(dst, nil, sealed[len(key.salt):], owner)
	if err != nil {
		return nil, ErrSeal
	}
	if unknown {
		slot.Store(key)
	}
	return plain, nil
}
