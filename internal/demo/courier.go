package demo

import (
	"context"
	"math"
	"time"

	"nearby/internal/consent"
	"nearby/internal/couriers"
	"nearby/internal/geo"
	"nearby/internal/person"
)

const (
	rider = "rider"
	// The rider circles the centre at this many metres, and metres a second.
	riderOrbit, riderSpeed = 800, 6
)

// startCourier puts one courier on shift, and shares them with you.
func (d *demo) startCourier(ctx context.Context) error {
	service, began := d.node.Couriers, time.Now()
	courier, err := d.node.Verifier.ActFor(d.backend, rider, "", "")
	if err != nil {
		return err
	}
	if _, err := service.Enrol(ctx, courier); err != nil {
		return err
	}
	if _, err := d.node.People.Grant(ctx, courier, consent.Courier, "1", "demo"); err != nil {
		return err
	}
	if _, err := service.StartShift(ctx, courier); err != nil {
		return err
	}
	share, err := service.Grant(ctx, d.backend, couriers.Offer{
		Courier: courier.Identity, Customer: person.Identity{Subject: you}, Length: &d.node.Config.Couriers.MaxShareLength,
	})
	if err != nil {
		return err
	}
	ride := func() error {
		east, north := math.Sincos(time.Since(began).Seconds() * riderSpeed / riderOrbit)
		_, err := service.Report(ctx, courier, readingAt(centre.Offset(geo.Meters(north*riderOrbit), geo.Meters(east*riderOrbit))), 0)
		return err
	}
	d.every(ctx, time.Second, ride)
	d.printf("Follow the courier who has your order:\n\n  curl -sN %s/v1/shares/%s/events -H 'Authorization: Bearer %s'\n\n", d.url, share.ID, d.token(you, 0))
	return ride()
}
