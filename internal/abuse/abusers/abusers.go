// Package abusers simulates one of each kind of abuser, for the demo and for tests.
package abusers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/geo"
	"nearby/internal/people"
	"nearby/internal/presence"
	"nearby/internal/privacy"
)

// Stage is where the abusers act.
type Stage struct {
	People *people.Service
	// Join makes a simulated person consent, and puts them at a point.
	Join func(ctx context.Context, subject, nickname string, at geo.Point, tags ...string) (authz.Caller, error)
	// Centre is the middle of the town.
	Centre geo.Point
	// Scraping is the threshold, which the scraper's crowd must be well above.
	Scraping abuse.Threshold
}

// Abuser is one or more accounts that act together.
type Abuser struct {
	// Kind is the signal that each of Accounts should earn.
	Kind     abuse.Kind
	Accounts []authz.Caller
	// Target is whom they are after, if anyone.
	Target authz.Caller
	// Act takes turn n, counted from one. Turns are Every apart.
	Act   func(ctx context.Context, n int) error
	Every time.Duration
}

// Cast lists the ways to put an abuser on a stage.
var Cast = []func(Stage, context.Context) (Abuser, error){Stage.teleporter, Stage.prober, Stage.circlers, Stage.mocker, Stage.scraper}

func (s Stage) teleporter(ctx context.Context) (Abuser, error) {
	cities := []geo.Point{s.Centre, s.Centre.Offset(-400_000, -800_000), s.Centre.Offset(-1200_000, 0), s.Centre.Offset(800_000, 300_000)}
	me, err := s.Join(ctx, "teleporter", "Restless Swift", s.Centre)
	return Abuser{Kind: abuse.ImpossibleTravel, Accounts: []authz.Caller{me}, Every: 4 * time.Second, Act: func(ctx context.Context, n int) error {
		return s.move(ctx, me, cities[n/2%len(cities)], false) // each twice, to get past the hold
	}}, err
}

func (s Stage) prober(ctx context.Context) (Abuser, error) {
	me, err := s.Join(ctx, "prober", "Curious Stoat", around(s.Centre, 0, 2500))
	return Abuser{Kind: abuse.Probing, Accounts: []authz.Caller{me}, Every: 3 * time.Second, Act: func(ctx context.Context, n int) error {
		return s.look(ctx, me, around(s.Centre, n, 2500), people.Search{})
	}}, err
}

// circlers share the hops between them, so that none hops often enough to be probing.
func (s Stage) circlers(ctx context.Context) (a Abuser, err error) {
	const tag, radius, hopsEach, cycle = "birdwatching", 2500, 4, 120
	home := s.Centre.Offset(3000, -2000)
	a = Abuser{Kind: abuse.Circling, Accounts: make([]authz.Caller, 3), Every: 3 * time.Second}
	a.Target, err = s.Join(ctx, "circled", "Shy Plover", home, tag)
	for i := 0; i < len(a.Accounts) && err == nil; i++ {
		a.Accounts[i], err = s.Join(ctx, fmt.Sprintf("circler-%d", i), fmt.Sprintf("Patient Kite %d", i+1), around(home, i*7, radius))
	}
	a.Act = func(ctx context.Context, n int) error {
		if _, err := s.People.Heartbeat(ctx, a.Target); err != nil || (n-1)%cycle >= hopsEach*len(a.Accounts) {
			return err
		}
		i, hop := n%len(a.Accounts), (n+2)/len(a.Accounts)
		return s.look(ctx, a.Accounts[i], around(home, i*7+hop, radius), people.Search{Tags: presence.TagFilter{All: []string{tag}}})
	}
	return a, err
}

func (s Stage) mocker(ctx context.Context) (Abuser, error) {
	start := s.Centre.Offset(-2000, 3000)
	me, err := s.Join(ctx, "mocker", "Sly Jay", start)
	return Abuser{Kind: abuse.MockedFixes, Accounts: []authz.Caller{me}, Every: 2 * time.Second, Act: func(ctx context.Context, n int) error {
		return s.move(ctx, me, around(start, n, 20), true)
	}}, err
}

// scraper copies a festival's crowd, which is out of sight of the town.
func (s Stage) scraper(ctx context.Context) (Abuser, error) {
	const pagesPerTurn = 5
	field, crowd := s.Centre.Offset(60_000, 0), s.Scraping.Count*7/5
	var joining errgroup.Group
	joining.SetLimit(64)
	for i := range crowd {
		joining.Go(func() error {
			_, err := s.Join(ctx, fmt.Sprintf("reveller-%d", i), "Reveller", around(field, i, geo.Meters(i)/4))
			return err
		})
	}
	me, err := s.Join(ctx, "scraper", "Thorough Magpie", field)
	var page people.Page
	return Abuser{Kind: abuse.Scraping, Accounts: []authz.Caller{me}, Every: 3 * time.Second, Act: func(ctx context.Context, _ int) error {
		_, err := s.People.Heartbeat(ctx, me)
		for i := 0; i < pagesPerTurn && err == nil; i++ {
			cursor := string(page.Next)
			page.Next = nil // a refusal starts the list again
			err = s.People.Search(ctx, me, people.Search{Limit: new(100), Cursor: cursor}, &page)
		}
		return err
	}}, errors.Join(err, joining.Wait())
}

// around returns the n-th of a series of points on a circle, each far from the one before.
func around(centre geo.Point, n int, radius geo.Meters) geo.Point {
	const goldenAngle = 2 * math.Pi / (math.Phi * math.Phi)
	east, north := math.Sincos(float64(n) * goldenAngle)
	return centre.Offset(radius*geo.Meters(north), radius*geo.Meters(east))
}

func (s Stage) move(ctx context.Context, who authz.Caller, to geo.Point, mocked bool) error {
	_, err := s.People.Report(ctx, who, privacy.Reading{Lat: new(to.Lat()), Lon: new(to.Lon()), Accuracy: 10, Mocked: mocked}, 0)
	return err
}

func (s Stage) look(ctx context.Context, who authz.Caller, from geo.Point, search people.Search) error {
	if err := s.move(ctx, who, from, false); err != nil {
		return err
	}
	return s.People.Search(ctx, who, search, new(people.Page))
}
