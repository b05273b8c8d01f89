package people

import (
	"context"

	"nearby/internal/authz"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/roster"
)

// The rules that concern two people.
const (
	OtherPool  roster.Rule = "other_pool"
	Blocked    roster.Rule = "blocked"
	OutOfRange roster.Rule = "out_of_range"
)

// Verdict says why a viewer cannot see a target. Rule is empty if they can.
type Verdict struct {
	Rule roster.Rule
	// Of is the person whom the rule is about; for a block, who made it. It is
	// zero for a rule about both.
	Of person.ID
}

// Explain returns the first rule that keeps the target out of the viewer's
// widest search. It judges from cloaked point to cloaked point, so near the edge
// of the range the viewer's own search may differ.
func (s *Service) Explain(ctx context.Context, staff authz.Caller, viewer, target person.ID) (Verdict, error) {
	if err := staff.Require(authz.Safety); err != nil {
		return Verdict{}, err
	}
	if err := s.DB.Sync(ctx); err != nil {
		return Verdict{}, err
	}
	var pair [2]visit
	for i, id := range []person.ID{viewer, target} {
		record, profile, err := s.Roster.Load(ctx, id)
		if err != nil {
			return Verdict{}, err
		}
		if pair[i], err = s.inspect(ctx, id, &record); err != nil {
			return Verdict{}, err
		}
		pair[i].Profile = profile
	}
	a, b := &pair[0], &pair[1]
	widest, err := s.Buckets.Radius(nil)
	switch {
	case a.Profile.Blocks.Has(target):
		return Verdict{Blocked, viewer}, nil
	case b.Profile.Blocks.Has(viewer):
		return Verdict{Blocked, target}, nil
	case a.told() != "":
		return Verdict{a.told(), viewer}, nil
	case b.rule != "":
		return Verdict{b.rule, target}, nil
	case b.told() != "":
		return Verdict{b.told(), target}, nil
	case a.Space.Pool != b.Space.Pool:
		return Verdict{Rule: OtherPool}, nil
	case a.rule != "":
		// Nobody can find a quietly hidden viewer, and an edge of range would place them.
		return Verdict{a.rule, viewer}, nil
	case geo.Distance(a.At.Point(), b.At.Point()) > widest:
		return Verdict{Rule: OutOfRange}, nil
	}
	return Verdict{}, err
}
