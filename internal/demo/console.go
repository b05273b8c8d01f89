package demo

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"math"
	"slices"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/console"
	"nearby/internal/geo"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/privacy"
)

// neighbourAt is how far off the chosen neighbour would best be, to make a clear picture.
const neighbourAt geo.Meters = 650

func (d *demo) startConsole(ctx context.Context) error {
	if err := d.livePast(ctx); err != nil {
		return err
	}
	link := d.node.Console.AddDemo(console.Demo{Code: rand.Text(), Token: d.token("demo-admin", authz.Admin), Scene: d.scene})
	d.printf("Staff console, signed in as an administrator:\n\n  %s%s\n\n", d.url, link)
	return nil
}

// scene takes the positions from the walker's own export, and what the neighbour
// sees from a real search.
func (d *demo) scene(ctx context.Context, number int) (console.Scene, error) {
	number %= population
	w, neighbour := d.city.pair(number)
	s := console.Scene{Number: number, Next: number + 1, ID: w.caller.ID, Name: w.nickname, NeighbourName: neighbour.nickname}
	held, err := d.stay(ctx, w.caller)
	if held == nil {
		return s, err
	}
	s.Present, s.True, s.Published, s.Neighbour = true, pointOf(held.LastFix), pointOf(held.ShownAt), neighbour.at
	s.Patch = d.patch(s.ID, s.True)
	if held, err = d.stay(ctx, neighbour.caller); held == nil {
		return s, err
	}
	s.Neighbour = pointOf(held.LastFix)

	var page people.Page
	if err := d.node.People.Search(ctx, neighbour.caller, people.Search{Limit: new(100)}, &page); err != nil {
		return s, err
	}
	i := slices.IndexFunc(page.People, func(n people.Neighbour) bool { return n.ID == s.ID })
	if i < 0 {
		return s, nil
	}
	s.Bucket = page.People[i].Bucket
	for _, edge := range d.node.People.Buckets.Edges() {
		if edge < s.Bucket {
			s.Floor = edge
		}
	}
	seen, err := json.MarshalIndent(api.Neighbour{ID: s.ID.String(), BucketM: int(s.Bucket), Card: page.People[i].Card}, "", "  ")
	s.Seen = string(seen)
	return s, err
}

// pair returns a walker, and another to be their neighbour.
func (c *city) pair(number int) (w, neighbour walker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w, best := c.walkers[number], math.Inf(1)
	for i, other := range c.walkers {
		if off := math.Abs(float64(geo.Distance(w.at, other.at) - neighbourAt)); i != number && off < best {
			neighbour, best = other, off
		}
	}
	return w, neighbour
}

// stay returns nil for someone who is not present.
func (d *demo) stay(ctx context.Context, caller authz.Caller) (*people.Stay, error) {
	export, err := d.node.People.Export(ctx, caller)
	return export.Presence, err
}

func pointOf(c *people.Coordinates) geo.Point { return geo.Wrap(c.Lat, c.Lon) }

// patch outlines the positions around at that the cloak gives the same point.
// They form a convex cell, so halving finds its edge along each bearing.
func (d *demo) patch(id person.ID, at geo.Point) (outline []geo.Point) {
	const bearings = 360
	cloak := func(p geo.Point) privacy.Cloaked { return d.node.Cloak.Person(id, privacy.FixAt(p), privacy.Standard) }
	published := cloak(at)
	for i := range bearings {
		east, north := math.Sincos(2 * math.Pi * float64(i) / bearings)
		edge := at
		for step := 1024.0; step >= 1; step /= 2 {
			if further := edge.Offset(geo.Meters(north*step), geo.Meters(east*step)); cloak(further) == published {
				edge = further
			}
		}
		outline = append(outline, edge)
	}
	return outline
}
