package people

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"nearby/internal/consent"
	"nearby/internal/cursor"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/roster"
)

// ShakeConfig sets how shakes match.
type ShakeConfig struct {
	// Window is the gap up to which two shakes always match. At twice that they never do.
	Window time.Duration `yaml:"window" env:"WINDOW"`
	// Radius is how far apart two cloaked points can be and match. It is the same
	// for everyone, so that matches are mutual, and ends at the last bucket edge.
	Radius geo.Meters `yaml:"radius_m" env:"RADIUS_M"`
}

// DefaultShakeConfig returns the default settings.
func DefaultShakeConfig() ShakeConfig { return ShakeConfig{Window: 3 * time.Second, Radius: 5000} }

// Validate reports every setting that is out of range.
func (c ShakeConfig) Validate() error {
	var problems []error
	if c.Window < 2*time.Second || c.Window > 10*time.Second {
		problems = append(problems, errors.New("shake.window must be from 2s to 10s"))
	}
	// Below this, cloaks would often part two people who stand side by side.
	if !(c.Radius >= 1000 && c.Radius <= 500_000) {
		problems = append(problems, errors.New("shake.radius_m must be from 1000 to 500000"))
	}
	return errors.Join(problems...)
}

// Beat numbers a stretch of the server's clock, one window long. Shakes match if
// their beats are equal or adjacent. As with distance, an exact gap would give
// away the exact moment to whoever looked for where the answer flips.
type Beat int64

const (
	// readable is for how many beats a shake's matches can be read.
	readable = 4
	// rounds is how many beats have a set at once: a shake's own, the two until the
	// next one's answer, those of reading, and one for clocks that differ.
	rounds = 3 + readable + 1
	// grace lets a shake at the very end of a beat reach its set.
	grace = 250 * time.Millisecond
)

// Shakes is the use cases of shaking. Each beat has a set of its own, so that
// shaking again takes nothing from those who matched the first time.
type Shakes struct {
	people  *Service
	window  time.Duration
	radius  geo.Meters
	sets    [rounds]presence.Set
	cursors cursor.Codec
}

// NewShakes returns the use cases, and keeps shakes in step with the roster from then on.
func NewShakes(people *Service, config ShakeConfig, newSet func(name string) presence.Set) *Shakes {
	edges := people.Buckets.Edges()
	s := &Shakes{
		people: people, window: config.Window, radius: min(config.Radius, edges[len(edges)-1]),
		cursors: cursor.NewCodec(people.Keys, "shake"),
	}
	for i := range s.sets {
		s.sets[i] = newSet(fmt.Sprint("shake", i))
	}
	people.Roster.Watch(s.follow)
	people.AddSection("shakes", s.export)
	return s
}

func (s *Shakes) beatOf(t time.Time) Beat { return Beat(t.UnixNano() / int64(s.window)) }

func (s *Shakes) start(b Beat) time.Time { return time.Unix(0, int64(b)*int64(s.window)) }

// opens and closes bound the time in which a beat's matches can be read.
func (s *Shakes) opens(b Beat) time.Time  { return s.start(b + 2).Add(grace) }
func (s *Shakes) closes(b Beat) time.Time { return s.start(b + 2 + readable) }

func (s *Shakes) set(b Beat) presence.Set { return s.sets[b%rounds] }

// rule returns what in a record keeps a person from being matched.
func (s *Shakes) rule(record *roster.Record, now time.Time) roster.Rule {
	rule := record.Barred(consent.Shake, s.people.Notices.Required(consent.Shake), now)
	if rule == "" {
		rule, _ = record.Unseen(now)
	}
	return rule
}

// follow applies a change of record to shakes before the change is acknowledged.
func (s *Shakes) follow(ctx context.Context, c *roster.Change) (problems error) {
	if c.Before.Consents[consent.Shake].Number == 0 {
		return nil
	}
	now := s.people.Now()
	rule := s.rule(&c.After, now)
	for _, set := range s.sets {
		members, err := set.Members(ctx, now, c.ID)
		for _, m := range members {
			// With no fix to cloak again, a shake that is now too precise has to go. So
			// does one that missed an earlier change, which may have ended it.
			if rule.Err() != nil || c.After.Precision > m.Shown || m.Profile.Revision < c.Before.Revision {
				err = set.Remove(ctx, c.ID)
			} else {
				m.Profile, m.Listed, m.Stale = c.Profile, rule == "", false
				_, err = set.Renew(ctx, m, now)
			}
		}
		problems = errors.Join(problems, err)
	}
	return problems
}

// export is a Section.
func (s *Shakes) export(ctx context.Context, id person.ID, own bool) (json.RawMessage, error) {
	var stays []*Stay
	for _, set := range s.sets {
		stay, err := StayIn(ctx, set, id, s.people.Now(), own)
		if err != nil {
			return nil, err
		}
		if stay != nil {
			stays = append(stays, stay)
		}
	}
	if stays == nil {
		return nil, nil
	}
	return json.Marshal(stays)
}
