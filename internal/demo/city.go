package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/geo"
	"nearby/internal/people"
	"nearby/internal/privacy"
)

const (
	population = 1500
	citySigma  = 4000 // metres
	stepEvery  = 5 * time.Second
	// you is the person whose search the demo prints.
	you = "you"
)

// centre is in Berlin.
var centre = geo.Wrap(52.52, 13.405)

var (
	moods     = []string{"Calm", "Brisk", "Merry", "Quiet", "Bold", "Sunny", "Keen", "Gentle"}
	animals   = []string{"Otter", "Heron", "Fox", "Lynx", "Wren", "Hare", "Badger", "Finch", "Newt"}
	interests = []string{"running", "chess", "climbing", "coffee", "music", "cycling"}
)

// city is the simulated people. The first is you.
type city struct {
	mu      sync.Mutex
	random  *rand.Rand
	walkers []walker
}

type walker struct {
	caller   authz.Caller
	nickname string
	at       geo.Point
	// heading is in radians, and speed in metres a second.
	heading, speed float64
}

func (d *demo) startCity(ctx context.Context) error {
	r := rand.New(rand.NewPCG(1, 2))
	d.city.random, d.city.walkers = r, make([]walker, population)
	var joining errgroup.Group
	joining.SetLimit(64)
	for i := range d.city.walkers {
		w, subject, tag := &d.city.walkers[i], fmt.Sprintf("walker-%d", i), interests[r.IntN(len(interests))]
		*w = walker{
			nickname: moods[r.IntN(len(moods))] + " " + animals[r.IntN(len(animals))],
			at:       centre.Offset(geo.Meters(r.NormFloat64()*citySigma), geo.Meters(r.NormFloat64()*citySigma)),
			heading:  r.Float64() * 2 * math.Pi, speed: []float64{0, 1.4, 1.4, 5}[r.IntN(4)],
		}
		if i == 0 {
			subject, w.at, w.speed = you, centre, 0
		}
		joining.Go(func() (err error) {
			w.caller, err = d.join(ctx, subject, w.nickname, w.at, tag)
			return err
		})
	}
	if err := joining.Wait(); err != nil {
		return err
	}
	d.every(ctx, stepEvery, func() error { return d.walk(ctx) })
	return nil
}

// join makes a simulated person consent, set a card and report a position.
func (d *demo) join(ctx context.Context, subject, nickname string, at geo.Point, tags ...string) (authz.Caller, error) {
	caller, err := d.node.Verifier.ActFor(d.backend, subject, "", "")
	if err != nil {
		return caller, err
	}
	if _, err := d.node.People.Grant(ctx, caller, consent.Nearby, "1", "demo"); err != nil {
		return caller, err
	}
	card := json.RawMessage(fmt.Sprintf(`{"nickname":%q}`, nickname))
	if _, err := d.node.People.Update(ctx, caller, people.Patch{Card: card, Tags: &tags}); err != nil {
		return caller, err
	}
	_, err = d.node.People.Report(ctx, caller, readingAt(at), 0)
	return caller, err
}

func readingAt(p geo.Point) privacy.Reading {
	return privacy.Reading{Lat: new(p.Lat()), Lon: new(p.Lon()), Accuracy: 10}
}

func (d *demo) walk(ctx context.Context) (problems error) {
	d.city.mu.Lock()
	defer d.city.mu.Unlock()
	for i := range d.city.walkers {
		w := &d.city.walkers[i]
		w.heading += d.city.random.NormFloat64() / 3
		east, north := math.Sincos(w.heading)
		step := w.speed * stepEvery.Seconds()
		w.at = w.at.Offset(geo.Meters(north*step), geo.Meters(east*step))
		_, err := d.node.People.Report(ctx, w.caller, readingAt(w.at), 0)
		problems = errors.Join(problems, err)
	}
	return problems
}

func (d *demo) showSearch(ctx context.Context) error {
	const limit = 10
	token := d.token(you, 0)
	reply, err := d.client(token).SearchNearbyWithResponse(ctx, api.NearbySearch{Limit: new(limit)})
	if err != nil {
		return err
	}
	if reply.JSON200 == nil {
		return fmt.Errorf("the demo's search failed: %s", reply.Body)
	}
	d.printf("%d simulated people are moving about Berlin. The nearest to you:\n\n", population)
	for _, p := range reply.JSON200.People {
		d.printf("  %s  within %4d m  %s\n", p.ID, p.BucketM, p.Card)
	}
	d.printf("\nSearch again:\n\n  curl -s %s/v1/nearby -d '{\"limit\":%d}' -H 'Authorization: Bearer %s'\n\n", d.url, limit, token)
	return nil
}
