package authz

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"nearby/internal/privacy"
)

// Verifier checks tokens. It is safe for concurrent use.
type Verifier struct {
	keys    *privacy.Keys
	byName  map[string]*issuer
	byClaim map[string]*issuer
	cache   *cache
}

// New returns a Verifier whose background work ends with ctx. It waits a few
// seconds at most for providers' keys, and succeeds even if none arrive.
func New(ctx context.Context, cfg Config, keys *privacy.Keys, now func() time.Time, log *slog.Logger) (*Verifier, error) {
	return newVerifier(ctx, cfg, keys, now, log, defaultPace)
}

func newVerifier(ctx context.Context, cfg Config, keys *privacy.Keys, now func() time.Time, log *slog.Logger, p pace) (*Verifier, error) {
	err := cfg.Validate()
	if cfg.LocalEnabled() && cfg.LocalSecret == "" {
		err = errors.Join(err, errShortSecret)
	}
	if err != nil {
		return nil, err
	}
	v := &Verifier{keys: keys, byName: map[string]*issuer{}, byClaim: map[string]*issuer{}, cache: newCache(cfg.CacheTokens)}
	add := func(is *issuer) { v.byName[is.Name], v.byClaim[is.Issuer] = is, is }
	if cfg.LocalEnabled() {
		add(newLocalIssuer(cfg))
	}
	var firstFetches []<-chan struct{}
	for _, c := range cfg.Issuers {
		is := newIssuer(c, os.Getenv(c.SecretEnv))
		if c.JWKSURL != "" {
			is.published = newKeySet(is, p, log.With("issuer", c.Name))
			firstFetches = append(firstFetches, is.published.state.Load().replaced)
			go is.published.run(ctx)
		}
		add(is)
	}
	go v.cache.run(ctx, now)

	waiting, cancel := context.WithTimeout(ctx, p.patience)
	defer cancel()
	for _, fetched := range firstFetches {
		select {
		case <-fetched:
		case <-waiting.Done():
		}
	}
	return v, nil
}

// Verify returns the holder of a token. A token that was seen before costs no
// allocation. One that names an unknown key may block for a few seconds, while
// its issuer's keys are fetched again.
func (v *Verifier) Verify(ctx context.Context, token string, now time.Time) (Caller, error) {
	switch {
	case token == "":
		return Caller{}, errNoToken
	case len(token) > MaxTokenBytes:
		return Caller{}, errTooLarge
	}
	d := v.cache.digest(token)
	t, cached := v.cache.get(d)
	if !cached {
		var err error
		if t, err = v.check(ctx, token); err != nil {
			return Caller{}, err
		}
	}
	if err := t.period.check(now); err != nil {
		return Caller{}, err
	}
	if !cached {
		v.cache.put(d, t, now)
	}
	return t.caller(), nil
}

// Issuers returns the names of the issuers in use, sorted.
func (v *Verifier) Issuers() []string { return slices.Sorted(maps.Keys(v.byName)) }

// Down returns the names of the issuers whose last key fetch failed, or whose
// first has not finished, sorted.
func (v *Verifier) Down() []string {
	return slices.DeleteFunc(v.Issuers(), func(name string) bool {
		set := v.byName[name].published
		return set == nil || set.state.Load().healthy
	})
}
