package people

import (
	"context"
	"encoding/json"
	"time"

	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// Export is everything held on one person. It leaves out who blocked or reported
// them, what staff wrote about them, and whether staff have quietly hidden them.
type Export struct {
	ID person.ID `json:"id"`
	person.Identity
	Pool           person.Pool                       `json:"pool,omitempty"`
	ExportedAt     time.Time                         `json:"exported_at"`
	CreatedAt      time.Time                         `json:"created_at,omitzero"`
	Settings       roster.Settings                   `json:"settings"`
	Consents       map[consent.Purpose]consent.Grant `json:"consents,omitempty"`
	ConsentHistory []consent.Entry                   `json:"consent_history"`
	Blocks         []roster.Block                    `json:"blocks"`
	SuspendedSince time.Time                         `json:"suspended_since,omitzero"`
	SuspendedUntil time.Time                         `json:"suspended_until,omitzero"`
	Presence       *Stay                             `json:"presence,omitempty"`
	// Features holds what each other feature has on the person.
	Features map[string]json.RawMessage `json:"features"`
}

// Stay is a member of a presence set, as an export shows them.
type Stay struct {
	ExpiresAt time.Time `json:"expires_at"`
	// The rest is only for the person themself: nothing tells others when they moved.
	FixedAt  time.Time    `json:"fixed_at,omitzero"`
	LastFix  *Coordinates `json:"last_fix,omitempty"`
	Accuracy geo.Meters   `json:"accuracy_m,omitempty"`
	ShownAt  *Coordinates `json:"shown_at,omitempty"`
}

// Coordinates is a point on WGS-84, in a person's own export.
type Coordinates struct {
	Lat geo.Degrees `json:"lat"`
	Lon geo.Degrees `json:"lon"`
}

// CoordinatesOf returns a cloaked point for its owner's export.
func CoordinatesOf(at privacy.Cloaked) *Coordinates { return coordinates(at.Point()) }

func coordinates(p geo.Point) *Coordinates { return &Coordinates{p.Lat(), p.Lon()} }

// StayIn returns a person's stay in a set, or nil. It has coordinates only if own is set.
func StayIn(ctx context.Context, set presence.Set, id person.ID, now time.Time, own bool) (*Stay, error) {
	members, err := set.Members(ctx, now, id)
	if len(members) == 0 {
		return nil, err
	}
	m := &members[0]
	stay := &Stay{ExpiresAt: m.Expires.UTC()}
	if own {
		stay.FixedAt, stay.Accuracy = m.FixedAt.UTC(), m.Fix.Accuracy()
		// A shake keeps no fix, and a courier in an area that is off has no cloaked point.
		if m.Fix != (privacy.Fix{}) {
			stay.LastFix = coordinates(m.Fix.Reveal())
		}
		if m.At != (privacy.Cloaked{}) {
			stay.ShownAt = CoordinatesOf(m.At)
		}
	}
	return stay, nil
}

// Section returns a feature's part of an export, or nil if it holds nothing. It
// may hold coordinates only if own is set.
type Section func(ctx context.Context, id person.ID, own bool) (json.RawMessage, error)

// AddSection adds a feature to every export. It is for wiring, before any request.
func (s *Service) AddSection(name string, section Section) { s.sections[name] = section }

// Export returns everything held on the caller.
func (s *Service) Export(ctx context.Context, caller authz.Caller) (Export, error) {
	if err := s.Admit(ctx, &caller, ratelimit.Request); err != nil {
		return Export{}, err
	}
	return s.export(ctx, caller.ID, true)
}

// ExportFor is Export for a privacy officer. It holds no coordinates.
func (s *Service) ExportFor(ctx context.Context, staff authz.Caller, id person.ID) (Export, error) {
	if err := staff.Require(authz.Privacy); err != nil {
		return Export{}, err
	}
	return s.export(ctx, id, false)
}

func (s *Service) export(ctx context.Context, id person.ID, own bool) (Export, error) {
	record, err := s.Roster.Get(ctx, id)
	if err != nil {
		return Export{}, err
	}
	e := Export{
		ID: id, Identity: record.Identity, Pool: record.Pool, ExportedAt: s.Now().UTC(), CreatedAt: record.CreatedAt,
		Settings: record.Settings, Consents: record.Consents, SuspendedSince: record.Suspension.Since,
		SuspendedUntil: record.Suspension.Until, Features: map[string]json.RawMessage{},
	}
	if e.Blocks, err = s.blocks(ctx, id); err != nil {
		return Export{}, err
	}
	if e.Presence, err = StayIn(ctx, s.Present, id, s.Now(), own); err != nil {
		return Export{}, err
	}
	for name, section := range s.sections {
		part, err := section(ctx, id, own)
		if err != nil {
			return Export{}, err
		}
		if part != nil {
			e.Features[name] = part
		}
	}
	err = s.DB.View(ctx, func(r store.Reader) (err error) {
		e.ConsentHistory, err = consent.History(r, id)
		return err
	})
	return e, err
}

// Erase removes everything held on the caller but other people's blocks of them,
// a standing measure of staff, and time-limited proof of their consents.
func (s *Service) Erase(ctx context.Context, caller authz.Caller) error {
	_, err := s.edit(ctx, &caller, ratelimit.Protect, func(w store.Writer, c *roster.Change) error {
		return c.Erase(w, s.act(&caller, "erasure"))
	})
	return err
}
