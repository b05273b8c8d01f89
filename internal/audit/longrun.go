package audit

import (
	"context"
	"fmt"

	"nearby/internal/privacy"
)

// maxLessons is how many people the trained estimator learns from.
const maxLessons = 4000

// seededCloak returns the configured cloak under a secret that follows from the seed.
func seededCloak(cfg privacy.Config, seed uint64, use stream) *privacy.Cloak {
	keys, err := privacy.NewKeys(fmt.Sprintf("audit %032d %d", seed, use))
	if err != nil {
		panic(err) // only the secret's length can be wrong
	}
	return privacy.NewCloak(keys, cfg)
}

// votes is a dossier as the trained estimator sees it. Methods share the points of a habit.
type votes struct {
	dossier *dossier
	size    float64
	points  [habits][]vote
}

func (v *votes) evidence(m vigil) evidence {
	sightings := v.dossier.sightings[m.habit]
	if v.points[m.habit] == nil {
		v.points[m.habit] = pointVotes(sightings, v.size)
		if m.habit.travels() {
			// Blank features tell this vote from every sighting.
			v.points[m.habit] = append(v.points[m.habit], vote{value: v.dossier.starts[m.habit]})
		}
	}
	return evidence{v.points[m.habit], clueVotes(v.dossier.clues[m.knows], sightings, v.size)}
}

// learn trains an estimator for each vigil, on other people under another secret.
func (a *auditor) learn(ctx context.Context) ([]*trained, error) {
	s := cloakScheme(seededCloak(a.Privacy, a.Seed, forTraining), privacy.Standard)
	people := min(a.people(), maxLessons)
	lessons := make([][]lesson, len(vigils))
	for i := range lessons {
		lessons[i] = make([]lesson, people)
	}
	err := a.each(ctx, "Preparing the stalker's lessons", people, func(n int, w *workspace) error {
		r := newResident(a.Seed, forTraining, n)
		w.dossier.watch(s, r, r.live())
		v := votes{dossier: &w.dossier, size: float64(a.Privacy.Cell)}
		for i, m := range vigils {
			lessons[i][n] = lesson{v.evidence(m), r.home}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	models := make([]*trained, len(vigils))
	return models, a.each(ctx, "Training the stalker", len(vigils), func(i int, _ *workspace) error {
		if !vigils[i].naive {
			models[i] = train(lessons[i], newDice(a.Seed, forLearning, i))
		}
		return nil
	})
}

// guess is where one estimator puts a home.
type guess struct {
	estimator string
	at        vec
}

// classicGuesses runs the estimators that need no training, for each habit.
func classicGuesses(s scheme, d *dossier) (all [habits][]guess) {
	for h := range habits {
		sightings := d.sightings[h]
		if !h.travels() {
			all[h] = []guess{{"mean", centroid(sightings, byNights)}}
			if s.repeats {
				all[h] = append(all[h], guess{"flicker centroid", centroid(sightings, byFlicker)})
			}
			if s.grid != nil && h == staysHome {
				all[h] = append(all[h], guess{"grid likelihood", s.grid.locate(sightings)})
			} else if s.grid != nil {
				// A public grid gives both accounts the same points.
				all[h] = append(all[h], all[staysHome][len(all[h])])
			}
			continue
		}
		all[h] = append([]guess{{"trip centroid", centroid(sightings, byEarliness)}, {"trips traced back", d.starts[h]}}, all[staysHome]...)
	}
	return all
}

// guesses returns every guess that each vigil makes from a dossier, always in the same order.
func (a *auditor) guesses(s scheme, models []*trained, w *workspace) [][]guess {
	classic := classicGuesses(s, &w.dossier)
	v := votes{dossier: &w.dossier, size: float64(a.Privacy.Cell)}
	all := make([][]guess, len(vigils))
	for i, m := range vigils {
		if m.naive {
			all[i] = classic[m.habit][:1]
			continue
		}
		all[i] = append(make([]guess, 0, 12), classic[m.habit]...)
		if m.knows != nothing {
			offset := meanOffset(w.dossier.clues[m.knows])
			for _, g := range classic[m.habit] {
				all[i] = append(all[i], guess{g.estimator + ", less the known offset", g.at + offset})
			}
		}
		if s.id == ours {
			all[i] = append(all[i], guess{"trained", models[i].guess(v.evidence(m), &w.desk)})
		}
	}
	return all
}

// keepVigils runs every vigil against every scheme, on the same people and fixes.
func (a *auditor) keepVigils(ctx context.Context, report *Report) error {
	models, err := a.learn(ctx)
	if err != nil {
		return err
	}
	tallies, group := make([][][]*attempts, len(a.schemes)), make([][]uint8, len(a.schemes))
	for i := range a.schemes {
		tallies[i], group[i] = make([][]*attempts, len(vigils)), make([]uint8, a.people())
	}
	watch := func(n int, w *workspace) error {
		r := newResident(a.Seed, forHomes, n)
		y := r.live()
		for i, s := range a.schemes {
			w.dossier.watch(s, r, y)
			group[i][n] = uint8(min(len(w.dossier.sightings[staysHome]), groups) - 1)
			for m, guesses := range a.guesses(s, models, w) {
				for e, g := range guesses {
					if e == len(tallies[i][m]) {
						tallies[i][m] = append(tallies[i][m], newAttempts(g.estimator, a.people()))
					}
					tallies[i][m][e].record(n, g.at-r.home)
				}
			}
		}
		return nil
	}
	// One person goes first and alone, and so lays out the tallies that the rest share.
	if err := watch(0, &workspace{}); err != nil {
		return err
	}
	if err := a.each(ctx, "Watching homes for a year", a.people(), watch); err != nil {
		return err
	}
	return a.each(ctx, "Scoring", len(a.schemes), func(i int, _ *workspace) error {
		for m, rivals := range tallies[i] {
			report.Schemes[i].Results[vigils[m].ID] = summarise(rivals, group[i])
		}
		return nil
	})
}
