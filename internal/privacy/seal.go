package privacy

import (
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"slices"

	"golang.org/x/crypto/chacha20poly1305"
)

// ErrSeal means that a value was altered, or sealed for another use or owner.
var ErrSeal = errors.New("the sealed value does not open")

const nonceSize = chacha20poly1305.NonceSizeX

// Sealer encrypts and authenticates values that leave the process. Its nonces
// are long enough to be drawn at random for the life of the secret.
type Sealer struct{ aead cipher.AEAD }

// Sealer returns the sealer for one use.
func (k *Keys) Sealer(label string) *Sealer {
	key := k.derive("seal/" + label)
	aead, err := chacha20poly1305.NewX(key[:])
	if err != nil {
		panic(err) // only the key's length can be wrong
	}
	return &Sealer{aead}
}

// Seal appends the sealed form of plain to dst. It opens only with the same owner.
func (s *Sealer) Seal(dst, plain, owner []byte) []byte {
	start := len(dst)
	dst = slices.Grow(dst, nonceSize+len(plain)+s.aead.Overhead())[:start+nonceSize]
	_, _ = rand.Read(dst[start:]) // it cannot fail
	return s.aead.Seal(dst, dst[start:], plain, owner)
}

// Open appends the plain form of sealed to dst.
func (s *Sealer) Open(dst, sealed, owner []byte) ([]byte, error) {
	if len(sealed) < nonceSize {
		return nil, ErrSeal
	}
	plain, err := s.aead.Open(dst, sealed[:nonceSize], sealed[nonceSize:], owner)
	if err != nil {
		return nil, ErrSeal
	}
	return plain, nil
}
