package people

import (
	"context"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/ratelimit"
)

// MaxResolve is the most ids and subjects that one call resolves.
const MaxResolve = 1000

// Name pairs a person's id with the app's own name for them.
type Name struct {
	ID person.ID
	person.Identity
}

// Resolve gives the app's backend the id of each subject of an issuer, and then
// the subject of each id that is on record and is one of its own people.
func (s *Service) Resolve(ctx context.Context, caller authz.Caller, issuer string, subjects []string, ids []person.ID) ([]Name, error) {
	if err := caller.Require(authz.Service); err != nil {
		return nil, err
	}
	if err := s.Limiter.Spend(ctx, caller.ID, s.Now(), ratelimit.Backend); err != nil {
		return nil, err
	}
	if len(subjects)+len(ids) > MaxResolve {
		return nil, fault.Field("ids", "and subjects must be at most %d together", MaxResolve)
	}
	names := make([]Name, 0, len(subjects)+len(ids))
	for _, subject := range subjects {
		who, err := s.Verifier.Identify(caller, subject, issuer)
		if err != nil {
			return nil, err
		}
		names = append(names, Name{s.Keys.PersonID(who), who})
	}
	records, err := s.Roster.GetAll(ctx, ids...)
	for i := range records {
		if who := records[i].Identity; who.Subject != "" && caller.Knows(who.Issuer) {
			names = append(names, Name{ids[i], who})
		}
	}
	return names, err
}
