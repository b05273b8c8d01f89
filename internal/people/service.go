// Package people holds the use cases of a person: consenting, reporting a
// position, searching, blocking, and taking or erasing their data.
package people

import (
	"context"
	"errors"
	"time"

	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/cursor"
	"nearby/internal/dense"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// Config sets how presence behaves.
type Config struct {
	// Lifetime is how long a person stays after their last position or heartbeat.
	Lifetime time.Duration `yaml:"lifetime" env:"LIFETIME"`
	// Datum is that of coordinates whose request declares none.
	Datum geo.Datum `yaml:"datum" env:"DATUM"`
}

// DefaultConfig returns the default settings.
func DefaultConfig() Config { return Config{Lifetime: 15 * time.Minute, Datum: geo.WGS84} }

// Validate reports every setting that is out of range.
func (c Config) Validate() error {
	var problems []error
	if c.Lifetime < time.Second || c.Lifetime > 24*time.Hour {
		problems = append(problems, errors.New("presence.lifetime must be from 1s to 24h"))
	}
	if datum, err := c.Datum.Or(""); err != nil || datum == "" {
		problems = append(problems, errors.New("presence.datum must be wgs84, gcj02 or bd09"))
	}
	return errors.Join(problems...)
}

// Monitor watches for abuse. It is given cloaked points only.
type Monitor interface {
	// Moved may ask for a move to be held until another fix confirms it.
	Moved(ctx context.Context, m Move) (hold bool, err error)
	// Mocked hears of each fix that its phone said was simulated.
	Mocked(id person.ID, now time.Time)
	// Searched must return at once, and must not keep hits.
	Searched(id person.ID, from privacy.Cloaked, hits []presence.Hit, now time.Time)
}

// Move is a fix that is about to be accepted.
type Move struct {
	ID           person.ID
	To           privacy.Cloaked
	Shown        privacy.Precision
	Accuracy     geo.Meters
	TakenAt, Now time.Time
}

// Deps is what the use cases work with.
type Deps struct {
	Config   Config
	DB       store.DB
	Roster   *roster.Roster
	Notices  *consent.Notices
	Present  presence.Set
	Limiter  ratelimit.Limiter
	Keys     *privacy.Keys
	Areas    *privacy.Areas
	Buckets  privacy.Buckets
	Verifier *authz.Verifier
	Monitor  Monitor
	// Active hears, at least once a day, of each person who is present. It must return at once.
	Active func(id person.ID, now time.Time)
	Now    func() time.Time
}

// Service is the use cases.
type Service struct {
	Deps
	cursors  cursor.Codec
	sections map[string]Section
	// waking holds when each unlisted member's pause, or hiding, runs out.
	waking dense.Map[person.ID, time.Time]
}

// New returns the use cases, and keeps presence in step with the roster from then on.
func New(deps Deps) *Service {
	s := &Service{Deps: deps, cursors: cursor.NewCodec(deps.Keys, "people"), sections: map[string]Section{}}
	s.Roster.Watch(s.follow)
	return s
}
