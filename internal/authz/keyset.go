package authz

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"
)

// pace times the fetching of keys. It runs on timers, so a step of the wall
// clock neither stalls nor hurries it.
type pace struct {
	// gap is the least time between two fetches, whatever tokens arrive.
	gap time.Duration
	// refresh is the most, and so bounds how long a removed key still works.
	refresh time.Duration
	// patience is how long a request, or start-up, waits for a fetch.
	patience time.Duration
	timeout  time.Duration
}

var defaultPace = pace{gap: 2 * time.Second, refresh: time.Minute, patience: 3 * time.Second, timeout: 5 * time.Second}

// maxWaiters keeps tokens with made-up key ids from tying up the server.
const maxWaiters = 8

var errNoUsableKey = errors.New("the key set has no usable signing key (RSA of 2,048 bits or more, EC or Ed25519)")

// signingKey verifies signatures until its issuer stops publishing it.
type signingKey struct {
	issuer   *issuer
	retired  atomic.Bool
	jwk      jwk
	material any
}

// keySet follows the keys that one issuer publishes. Only run fetches.
type keySet struct {
	issuer  *issuer
	pace    pace
	log     *slog.Logger
	state   atomic.Pointer[keyState]
	wanted  chan struct{}
	waiters chan struct{}
}

// keyState is the immutable outcome of a fetch.
type keyState struct {
	keys    []*signingKey
	healthy bool
	// replaced is closed when the next fetch has ended.
	replaced chan struct{}
}

func newKeySet(is *issuer, p pace, log *slog.Logger) *keySet {
	s := &keySet{issuer: is, pace: p, log: log, wanted: make(chan struct{}, 1), waiters: make(chan struct{}, maxWaiters)}
	s.state.Store(&keyState{replaced: make(chan struct{})})
	return s
}

// key calls a key unknown only once one more fetch has not shown it. Short of
// that it reports an outage, because clients sign people out on a 401.
func (s *keySet) key(ctx context.Context, kid, alg string) (*signingKey, error) {
	state := s.state.Load()
	key, err := state.find(kid, alg)
	if !errors.Is(err, errUnknownKey) {
		return key, err
	}
	s.hurry()
	select {
	case s.waiters <- struct{}{}:
		defer func() { <-s.waiters }()
	default:
		return nil, errKeysPending
	}
	ctx, cancel := context.WithTimeout(ctx, s.pace.patience)
	defer cancel()
	select {
	case <-state.replaced:
		return s.state.Load().find(kid, alg)
	case <-ctx.Done():
		return nil, errKeysPending
	}
}

// hurry asks for a fetch as soon as the pace allows.
func (s *keySet) hurry() {
	select {
	case s.wanted <- struct{}{}:
	default:
	}
}

// find lets a token leave out kid only if there is no choice of key.
func (s *keyState) find(kid, alg string) (*signingKey, error) {
	err := errUnknownKey
	if !s.healthy {
		err = errProviderDown
	}
	for _, key := range s.keys {
		if key.jwk.ID == kid || kid == "" && len(s.keys) == 1 {
			if key.jwk.signs(alg) {
				return key, nil
			}
			err = errAlgorithm
		}
	}
	return nil, err
}

// run fetches the keys until ctx ends.
func (s *keySet) run(ctx context.Context) {
	client := newKeyClient(s.pace.timeout)
	defer client.CloseIdleConnections()
	failing := false
	for {
		published, err := fetchKeys(ctx, client, s.issuer.JWKSURL)
		if ctx.Err() != nil {
			return
		}
		err = s.update(published, err)
		switch {
		case err != nil && !failing:
			s.log.Error("cannot fetch the identity provider's keys; retrying", "error", err)
		case err == nil && failing:
			s.log.Info("the identity provider's keys can be fetched again")
		}
		failing = err != nil

		select {
		case <-ctx.Done():
			return
		case <-time.After(s.pace.gap):
		}
		if failing {
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-s.wanted:
		case <-time.After(s.pace.refresh - s.pace.gap):
		}
	}
}

// update publishes the outcome of a fetch. A failure keeps the known keys. A
// key that is still published keeps its address, and so its cached tokens.
func (s *keySet) update(published []*signingKey, err error) error {
	old := s.state.Load()
	keys := old.keys
	if err == nil {
		keys = published
		for i, key := range keys {
			key.issuer = s.issuer
			if j := slices.IndexFunc(old.keys, func(k *signingKey) bool { return k.jwk == key.jwk }); j >= 0 {
				keys[i] = old.keys[j]
			}
		}
		if len(keys) == 0 {
			err = errNoUsableKey
		}
	}
	for _, key := range old.keys {
		if !slices.Contains(keys, key) {
			key.retired.Store(true)
		}
	}
	s.state.Store(&keyState{keys: keys, healthy: err == nil, replaced: make(chan struct{})})
	close(old.replaced)
	return err
}
