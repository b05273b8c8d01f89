// Package privacy stands between a person's exact fix and everyone else: it
// provides the cloak, distance buckets, opaque ids and sealing.
package privacy

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"hash"
	"sync"

	"nearby/internal/person"
)

// MinSecretLength is the shortest secret that is accepted, in characters.
const MinSecretLength = 32

// Keys derives every key from the master secret. Each use has its own label,
// and a label is part of the stored format: changing one changes ids or cloaks.
type Keys struct {
	master, people, couriers *Hasher
}

// NewKeys refuses a secret that is too short.
func NewKeys(secret string) (*Keys, error) {
	if len(secret) < MinSecretLength {
		return nil, fmt.Errorf("the secret must be at least %d characters", MinSecretLength)
	}
	k := &Keys{master: newHasher([]byte(secret))}
	k.people, k.couriers = k.Hasher("person id"), k.Hasher("courier id")
	return k, nil
}

func (k *Keys) derive(label string) [32]byte { return k.master.Sum([]byte("nearby/1/" + label)) }

// Hasher returns the keyed hash for one use.
func (k *Keys) Hasher(label string) *Hasher {
	key := k.derive("hash/" + label)
	return newHasher(key[:])
}

// Fingerprint identifies the secret without revealing it.
func (k *Keys) Fingerprint() string { return fmt.Sprintf("%x", k.derive("fingerprint")) }

// PersonID returns a person's opaque id. Issuer names hold no NUL, so no two
// identities hash the same bytes.
func (k *Keys) PersonID(who person.Identity) person.ID {
	return person.IDFromHash(k.people.Sum([]byte(who.Issuer + "\x00" + who.Subject)))
}

// CourierID returns the id that a person has as a courier. Without the secret
// it cannot be linked to their other id.
func (k *Keys) CourierID(id person.ID) person.ID { return person.IDFromHash(k.couriers.Sum(id[:])) }

// Hasher is HMAC-SHA-256 under one key. It is safe for concurrent use.
type Hasher struct{ pool sync.Pool }

type hasherState struct {
	mac hash.Hash
	buf []byte
}

func newHasher(key []byte) *Hasher {
	return &Hasher{sync.Pool{New: func() any { return &hasherState{mac: hmac.New(sha256.New, key)} }}}
}

// Sum returns the keyed hash of data.
func (h *Hasher) Sum(data []byte) [32]byte {
	s := h.pool.Get().(*hasherState)
	defer h.pool.Put(s)
	// The copy lets the caller's bytes stay on its stack.
	s.buf = append(s.buf[:0], data...)
	s.mac.Reset()
	s.mac.Write(s.buf)
	s.buf = s.mac.Sum(s.buf[:0])
	return [32]byte(s.buf)
}
