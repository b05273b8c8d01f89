package couriers

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
)

// Position is a courier's exact fix, and when their phone measured it.
type Position struct {
	Fix     privacy.Fix
	TakenAt time.Time
}

// positionOf dates a member's fix by the wall clock as it stands now, which is
// what a stored grant can be compared with. A set may keep monotonic time.
func positionOf(m *presence.Member, now time.Time) Position {
	return Position{m.Fix, now.Add(m.FixedAt.Sub(now)).Round(0)}
}

// Report takes a position that the phone of a courier on shift measured age ago.
// Every fix counts, however near to the last.
func (s *Service) Report(ctx context.Context, caller authz.Caller, reading privacy.Reading, age time.Duration) (people.Receipt, error) {
	if err := caller.RequirePerson(); err != nil {
		return people.Receipt{}, err
	}
	fix, err := s.People.Config.Fix(reading, age)
	if err != nil {
		return people.Receipt{}, err
	}
	if fix.Accuracy() > s.Config.MaxAccuracy {
		err := fault.Field("accuracy_m", "must be at most %.0f for a courier; the phone may be giving only its approximate location", s.Config.MaxAccuracy)
		err.Code = "fix_too_coarse"
		return people.Receipt{}, err
	}

	defer s.Roster.Lock(caller.ID).Unlock()
	now := s.Now()
	m, present, rule, err := s.begin(ctx, &caller, now)
	if err != nil {
		return people.Receipt{}, err
	}
	if fix.Mocked() {
		s.People.Monitor.Mocked(caller.ID, now)
	}
	takenAt := now.Add(-age)
	// A fix with no age is never stale: nodes' clocks differ a little.
	if age >= s.Config.Lifetime || present && age > 0 && takenAt.Before(m.FixedAt) {
		if !present {
			return people.Receipt{Outcome: people.Stale, Unseen: roster.Absent}, nil
		}
		return people.Receipt{Outcome: people.Stale, Unseen: s.place(&m, rule), Remaining: m.Expires.Sub(now)}, nil
	}
	m.Fix, m.FixedAt, m.Expires = fix, takenAt, now.Add(s.Config.Lifetime)
	receipt := people.Receipt{Outcome: people.Moved, Unseen: s.place(&m, rule), Remaining: s.Config.Lifetime}
	if err := s.Present.Put(ctx, m, now); err != nil {
		return people.Receipt{}, err
	}
	if err := s.enlist(ctx, m, now); err != nil {
		return people.Receipt{}, err
	}
	topic := s.Keys.CourierID(m.ID)
	return receipt, s.Hub.Publish(ctx, topic, s.sealUpdate(topic, Position{fix, takenAt}))
}

// begin returns the presence of a courier who may report, whose lock is held, and
// the rule that keeps them from customers' searches.
func (s *Service) begin(ctx context.Context, caller *authz.Caller, now time.Time) (m presence.Member, present bool, rule roster.Rule, err error) {
	if m, present, err = s.Present.Enter(ctx, caller.ID, now, ratelimit.Courier); err != nil {
		return m, false, "", err
	}
	space := s.space(caller.Pool)
	// Being listed in the current space proves that their record allows it.
	if present = present && !m.Stale && m.Space == space; present && m.Listed {
		return m, true, "", nil
	}
	record, profile, err := s.Roster.Load(ctx, caller.ID)
	if err != nil {
		return m, false, "", err
	}
	m.ID, m.Space, m.Profile = caller.ID, space, bare(profile)
	return m, present, unseen(record, now), working(&record, space.Notice, now)
}

// bare leaves out all that could tie a courier to their social self.
func bare(p presence.Profile) presence.Profile {
	return presence.Profile{Revision: p.Revision, Identity: p.Identity, Precision: p.Precision}
}

// unseen returns the rule, other than their shift, that keeps a person from others.
func unseen(record roster.Record, now time.Time) roster.Rule {
	record.Courier.OnShift = false
	rule, _ := record.Unseen(now)
	return rule
}

// place cloaks a member's fix for customers' searches, and returns why those
// leave the courier out, as far as the courier may know.
func (s *Service) place(m *presence.Member, rule roster.Rule) roster.Rule {
	var allowed bool
	m.At, m.Shown, allowed = s.Areas.PlaceCourier(m.ID, m.Fix, m.Profile.Precision)
	switch m.Listed = allowed && rule == ""; {
	case rule != "" && rule != roster.HiddenByStaff:
		return rule
	case !allowed:
		return roster.OffHere
	}
	return ""
}

// enlist puts a placed member in the fleet.
func (s *Service) enlist(ctx context.Context, m presence.Member, now time.Time) error {
	if !m.Listed || m.Shown != privacy.Standard {
		m.At = s.Cloak.Courier(m.ID, m.Fix, privacy.Standard)
	}
	return s.Fleet.Put(ctx, presence.Member{
		ID: m.ID, Space: m.Space, FixedAt: m.FixedAt, At: m.At, Listed: true, Expires: m.Expires, Profile: m.Profile,
	}, now)
}

func (s *Service) remove(ctx context.Context, id person.ID) error {
	return errors.Join(s.Present.Remove(ctx, id), s.Fleet.Remove(ctx, id))
}

// follow applies a change of record to presence before the change is acknowledged.
func (s *Service) follow(ctx context.Context, c *roster.Change) error {
	if !c.Before.Courier.OnShift && !c.After.Courier.OnShift {
		return nil
	}
	required := s.Notices.Required(consent.Courier)
	if working(&c.Before, required, c.At) != nil || working(&c.After, required, c.At) != nil {
		return s.remove(ctx, c.ID)
	}
	now := s.Now()
	members, err := s.Present.Members(ctx, now, c.ID)
	if len(members) == 0 {
		return err
	}
	m := members[0]
	m.Profile, m.Stale = bare(c.Profile), false
	s.place(&m, unseen(c.After, now))
	if renewed, err := s.Present.Renew(ctx, m, now); !renewed {
		return err
	}
	return s.enlist(ctx, m, now)
}

// latest returns a courier's position, if one is held that may be shown.
func (s *Service) latest(ctx context.Context, courier person.ID, now time.Time) (p Position, held bool, err error) {
	members, err := s.Present.Members(ctx, now, courier)
	if len(members) == 0 || !s.current(&members[0]) {
		return p, false, err
	}
	return positionOf(&members[0], now), true, nil
}

func (s *Service) sealUpdate(topic person.ID, p Position) []byte {
	return s.updates.SealFix(p.Fix, binary.BigEndian.AppendUint64(nil, uint64(p.TakenAt.UnixNano())), topic[:])
}

func (s *Service) openUpdate(topic person.ID, sealed []byte) (Position, error) {
	fix, when, err := s.updates.OpenFix(sealed, topic[:])
	if err != nil {
		return Position{}, err
	}
	return Position{fix, time.Unix(0, int64(binary.BigEndian.Uint64(when)))}, nil
}
