package console

import (
	"context"
	"crypto/subtle"
	"fmt"
	"math"
	"strconv"
	"strings"

	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/staff"
)

// Demo is what `nearby demo` adds. No setting turns it on.
type Demo struct {
	// Code, in the sign-in link, stands for Token.
	Code, Token string
	// Scene returns the picture of the simulated person with a given number.
	Scene func(ctx context.Context, number int) (Scene, error)
}

// Scene is one simulated person, and what a simulated neighbour learns of them.
type Scene struct {
	Number, Next        int
	ID                  person.ID
	Name, NeighbourName string
	// Present is false, and the rest is zero, once the server holds no position.
	Present                    bool
	True, Published, Neighbour geo.Point
	// Patch outlines the true positions that have the same published one.
	Patch []geo.Point
	// Seen is the person's entry in the neighbour's search, as JSON, if they are in it.
	Seen string
	// Floor and Bucket are the edges of that entry's bucket.
	Floor, Bucket geo.Meters
}

var errBadCode = fault.New(fault.Unauthenticated, "wrong_link", "this link is not the one that the running demo printed")

// AddDemo adds the demo's routes, and returns the path of its sign-in link.
func (c *Console) AddDemo(d Demo) string {
	enter := func(v *visit) error {
		if subtle.ConstantTimeCompare([]byte(v.Form.Get("code")), []byte(d.Code)) != 1 {
			return errBadCode
		}
		if err := c.startSession(v, d.Token); err != nil {
			return err
		}
		return v.redirect(root, "")
	}
	cloak := func(v *visit) error {
		number, _ := strconv.Atoi(v.field("n")) // anything else means the first
		scene, err := d.Scene(v.ctx, max(number, 0))
		if err != nil {
			return err
		}
		return v.render("cloak", "How the cloak works", draw(scene))
	}
	s := c.newSite(append(c.routes(), route{"GET /demo/enter", anyone, enter}, route{"GET /demo/cloak", staff.Anyone, cloak}))
	s.demo = true
	c.site.Store(s)
	return root + "demo/enter?code=" + d.Code
}

// The size of the picture, in its own units.
const pictureWidth, pictureHeight = 2000, 1500

// picture is a Scene on the page, with north up.
type picture struct {
	Scene
	TrueAt, PublishedAt, NeighbourAt spot
	Outline                          string
	// Inner and Outer are the radii of the bucket, and ScaleBar the length of 200 m.
	Inner, Outer, ScaleBar int
	Offset, Apart          geo.Meters
}

// spot is a point, and the height of its label.
type spot struct{ X, Y, LabelY int }

func draw(s Scene) picture {
	p := picture{Scene: s, Offset: geo.Distance(s.True, s.Published), Apart: geo.Distance(s.True, s.Neighbour)}
	var top, bottom, left, right geo.Meters
	for _, point := range append([]geo.Point{s.Published, s.Neighbour}, s.Patch...) {
		north, east := s.True.Toward(point)
		top, bottom, left, right = max(top, north), min(bottom, north), min(left, east), max(right, east)
	}
	scale := min(1.6, 0.6*pictureWidth/(right-left+1), 0.7*pictureHeight/(top-bottom+1))
	place := func(point geo.Point) spot {
		north, east := s.True.Toward(point)
		y := pictureHeight/2 - int((north-(top+bottom)/2)*scale)
		return spot{pictureWidth/2 + int((east-(left+right)/2)*scale), y, y - 50}
	}
	p.TrueAt, p.PublishedAt, p.NeighbourAt = place(s.True), place(s.Published), place(s.Neighbour)
	// The lower of the person's two points has its label below it, out of the other's way.
	lower := &p.TrueAt
	if p.PublishedAt.Y > lower.Y {
		lower = &p.PublishedAt
	}
	lower.LabelY = lower.Y + 90
	var outline strings.Builder
	for _, point := range s.Patch {
		at := place(point)
		fmt.Fprintf(&outline, "%d,%d ", at.X, at.Y)
	}
	length := func(m geo.Meters) int { return int(math.Round(float64(m * scale))) }
	p.Outline, p.Inner, p.Outer, p.ScaleBar = outline.String(), length(s.Floor), length(s.Bucket), length(200)
	return p
}

// Middle and Thickness draw the bucket as one wide ring.
func (p picture) Middle() int    { return (p.Inner + p.Outer) / 2 }
func (p picture) Thickness() int { return p.Outer - p.Inner }
