package audit

import (
	"context"
	"errors"
	"slices"

	"nearby/internal/privacy"
)

// probe is a method that queries a service.
type probe struct {
	Method
	run func(*stalker) vec
	// exact is whether it ends on the published point itself.
	exact bool
}

const listOrder = "list_order"

var probes = []probe{
	{run: (*stalker).trilaterate, Method: Method{ID: "trilateration", Name: "Plain trilateration",
		Description: "Fits a point to the distances reported at twelve spots."}},
	{run: func(s *stalker) vec { return s.searchEdges(target, s.neighbourhood) }, exact: true, Method: Method{ID: "bucket_edge", Name: "Bucket-edge search",
		Description: "Moves until the bucket flips, in four directions, and takes the centre of that circle."}},
	{run: (*stalker).searchFilter, exact: true, Method: Method{ID: "radius_filter", Name: "Radius-filter search",
		Description: "Narrows the search radius, then moves until the person drops out of the results."}},
	{run: (*stalker).searchOrder, exact: true, Method: Method{ID: listOrder, Name: "List order, two accounts",
		Description: "Posts a second account nearby, and moves until the two swap places in the list."}},
	{run: (*stalker).redraw, exact: true, Method: Method{ID: "redraw", Name: "Redraw by toggling",
		Description: "Averages where the person shows after each of 32 returns from withdrawn consent, wide precision, hiding and erasure."}},
}

const probingFloor = 200

var errLost = errors.New("a simulated person showed in no search: the last of bucket_edges_m is too short for a cloak of this size")

// stalk runs every probe in one scene, and returns their guesses.
func stalk(sc scene, r *resident, settings privacy.Config, reach float64) (guesses []vec, lost bool) {
	s := &stalker{
		scene: sc, edges: settings.BucketEdges, reach: reach, neighbourhood: r.home + r.inDisc(1000),
		sendFix: func() { sc.move(target, r.home) },
	}
	s.sendFix()
	for _, p := range probes {
		guesses = append(guesses, p.run(s))
	}
	return guesses, s.lost
}

// probe runs every probe against a model of each usual scheme, and against a real server.
func (a *auditor) probe(ctx context.Context, report *Report) (err error) {
	srv, err := startServer(ctx, a.Privacy)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, srv.close()) }()

	people := a.Targets * len(latitudes)
	tally := func() (each []*attempts) {
		for range probes {
			each = append(each, newAttempts("probing", people))
		}
		return each
	}
	var tallies [][]*attempts
	for range a.schemes {
		tallies = append(tallies, tally())
	}
	fromCloaked, usual := tally(), privacy.DefaultConfig()
	reach := float64(a.cloak.Reach(privacy.Standard))

	err = a.each(ctx, "Probing a throwaway server", people, func(n int, _ *workspace) error {
		for i, s := range a.schemes {
			r := newResident(a.Seed, forTargets, n)
			var guesses []vec
			if s.id != ours {
				guesses, _ = stalk(newModelScene(s, r, usual.Buckets()), r, usual, mile)
			} else {
				live, lost := srv.newScene(ctx, n, r.frame), false
				guesses, lost = stalk(live, r, a.Privacy, reach)
				if err := live.end(); err != nil {
					return err
				} else if lost {
					return errLost
				}
				cloaked := srv.node.Cloak.Person(live.accounts[target].id, privacy.FixAt(r.frame.point(r.home)), privacy.Standard)
				for p, g := range guesses {
					fromCloaked[p].record(n, g-r.frame.vec(cloaked.Point()))
				}
			}
			for p, g := range guesses {
				tallies[i][p].record(n, g-r.home)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for p, method := range probes {
		for i := range a.schemes {
			report.Schemes[i].Results[method.ID] = summarise(tallies[i][p:p+1], make([]uint8, people))
		}
		// Order says little when searches are too short to show both accounts at once.
		cramped := method.ID == listOrder && float64(slices.Max(a.Privacy.BucketEdges)) < 3*reach
		if method.exact && !cramped {
			report.Recovered[method.ID] = summarise(fromCloaked[p:p+1], make([]uint8, people)).Percentiles[90-1]
		}
	}
	return nil
}
