package people

import (
	"context"
	"errors"
	"time"

	"nearby/internal/consent"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
)

var (
	requestCost = []ratelimit.Kind{ratelimit.Request}
	searchCost  = []ratelimit.Kind{ratelimit.Request, ratelimit.Search}
)

// visit is a person's presence while one request works on it.
type visit struct {
	presence.Member
	now     time.Time
	present bool
	// rule is what in their record keeps them unseen.
	rule roster.Rule
	// off says that the feature is switched off where they are. Nobody is kept
	// there, so that not even staff can tell them from someone offline.
	off bool
}

// settled reports whether a member can be taken as they are, with no read of the
// store: being listed in the current space proves that their record allows it.
func (s *Service) settled(v *visit, pool presence.PoolKey) bool {
	return v.present && v.Listed && !v.Stale && v.Space == presence.Space{Pool: pool, Notice: s.Notices.Required(consent.Nearby)}
}

// review applies the stored record to a visit, whose lock is held.
func (s *Service) review(ctx context.Context, v *visit) error {
	record, profile, err := s.Roster.Load(ctx, v.ID)
	if err != nil {
		return err
	}
	barred, err := s.settle(ctx, v, &record, profile)
	if err != nil {
		return err
	}
	return barred.Err()
}

// settle brings a member in line with their record, and returns the rule, if
// any, under which they had to go. It never extends their stay.
func (s *Service) settle(ctx context.Context, v *visit, record *roster.Record, profile presence.Profile) (barred roster.Rule, err error) {
	v.Space.Notice, v.Profile, v.Stale = s.Notices.Required(consent.Nearby), profile, false
	if barred = record.Barred(consent.Nearby, v.Space.Notice, v.now); barred != "" {
		return barred, s.drop(ctx, v)
	}
	var until time.Time
	if v.rule, until = record.Unseen(v.now); !until.IsZero() && until.Sub(v.now) <= s.Config.Lifetime {
		s.waking.Put(v.ID, until)
	}
	if !v.present {
		return "", nil
	}
	if s.place(v); v.off {
		return "", s.drop(ctx, v)
	}
	v.present, err = s.Present.Renew(ctx, v.Member, v.now)
	return "", err
}

func (s *Service) drop(ctx context.Context, v *visit) error {
	if !v.present {
		return nil
	}
	v.present = false
	return s.Present.Remove(ctx, v.ID)
}

// place cloaks the visit's fix. It is the only step from exact to published.
func (s *Service) place(v *visit) {
	at, shown, allowed := s.Areas.Place(v.ID, v.Fix, v.Profile.Precision)
	v.At, v.Shown, v.off, v.Listed = at, shown, !allowed, allowed && v.rule == ""
}

// told returns why the person is unseen, as far as they may know.
func (v *visit) told() roster.Rule {
	switch {
	case v.rule != "" && v.rule != roster.HiddenByStaff:
		return v.rule
	case v.off:
		return roster.OffHere
	case !v.present:
		return roster.Absent
	}
	return ""
}

// look returns a person's presence as it stands.
func (s *Service) look(ctx context.Context, id person.ID) (visit, error) {
	v := visit{Member: presence.Member{ID: id}, now: s.Now()}
	members, err := s.Present.Members(ctx, v.now, id)
	if v.present = len(members) > 0; v.present {
		v.Member = members[0]
	}
	return v, err
}

// follow applies a change of record to presence before the change is acknowledged.
func (s *Service) follow(ctx context.Context, c *roster.Change) error {
	// A fix does not outlive its consent. Nor does it span a courier's shift, on
	// which a customer saw exactly where they were.
	if c.Before.Consents[consent.Nearby].Number == 0 || c.After.Consents[consent.Nearby].Number == 0 ||
		c.Before.Courier.OnShift != c.After.Courier.OnShift {
		return s.Present.Remove(ctx, c.ID)
	}
	v, err := s.look(ctx, c.ID)
	if v.present {
		_, err = s.settle(ctx, &v, &c.After, c.Profile)
	}
	return err
}

// Wake lists again the members whose pause or hiding has run out.
func (s *Service) Wake(ctx context.Context) error {
	var due []person.ID
	now := s.Now()
	s.waking.Sweep(ctx, func(id person.ID, until *time.Time) bool {
		if now.Before(*until) {
			return false
		}
		due = append(due, id)
		return true
	})
	var problems error
	for _, id := range due {
		problems = errors.Join(problems, s.wake(ctx, id))
	}
	return problems
}

func (s *Service) wake(ctx context.Context, id person.ID) error {
	defer s.Roster.Lock(id).Unlock()
	v, err := s.look(ctx, id)
	if !v.present {
		return err
	}
	record, profile, err := s.Roster.Load(ctx, id)
	if err == nil {
		_, err = s.settle(ctx, &v, &record, profile)
	}
	return err
}
