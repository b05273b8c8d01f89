package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/consent"
	"nearby/internal/geo"
	"nearby/internal/privacy"
	"nearby/internal/roster"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
)

// rider is a courier on shift.
type rider struct {
	*apptest.Client
	subject, courierID string
}

func backendOf(s *apptest.Server, subject string) *apptest.Client {
	backend := s.Role(authz.Service)
	backend.Header.Set(api.HeaderSubject, subject)
	return backend
}

func hire(s *apptest.Server, subject string) rider { return hireInto(s, authz.Grant{Subject: subject}) }

func hireInto(s *apptest.Server, grant authz.Grant) rider {
	backendOf(s, grant.Subject).Do("PUT /v1/me/courier", nil).OK()
	c := s.With(grant).Consent("courier")
	return rider{c, grant.Subject, apptest.Decode[api.CourierStanding](c.Do("PUT /v1/me/courier/shift", nil)).ID}
}

func (r rider) ride(to geo.Point) api.Receipt { return r.send(apptest.At(to)) }

func (r rider) send(fix object) api.Receipt {
	return apptest.Decode[api.Receipt](r.Do("PUT /v1/me/courier/position", fix))
}

func fixWith(p geo.Point, field string, value any) object {
	fix := apptest.At(p)
	fix[field] = value
	return fix
}

func couriersSeen(c *apptest.Client, from geo.Point) []api.NearCourier {
	return apptest.Decode[api.CourierPage](c.Do("POST /v1/couriers/nearby", apptest.At(from))).Couriers
}

func dispatched(backend *apptest.Client, from geo.Point) []api.LocatedCourier {
	return apptest.Decode[api.DispatchPage](backend.Do("POST /v1/couriers/dispatch", apptest.At(from))).Couriers
}

func pointOf(p api.CourierPosition) geo.Point {
	return geo.Wrap(geo.Degrees(p.Lat), geo.Degrees(p.Lon))
}

// alterRecord changes a record as staff would.
func alterRecord(t *testing.T, s *apptest.Server, c *apptest.Client, alter func(*roster.Record, roster.Restriction)) {
	t.Helper()
	_, err := s.Nodes[0].Roster.Edit(t.Context(), mustID(t, c.ID), func(_ store.Writer, change *roster.Change) error {
		alter(&change.After, roster.Restriction{Since: change.At.UTC(), Reason: "a test"})
		return nil
	})
	require.NoError(t, err)
}

func setSuspension(r *roster.Record, measure roster.Restriction) { r.Suspension = measure }
func setHiding(r *roster.Record, measure roster.Restriction)     { r.Hiding = measure }

func demandNewConsent(t *testing.T, s *apptest.Server, p consent.Purpose) {
	t.Helper()
	require.NoError(t, s.Nodes[0].DB.Update(t.Context(), func(w store.Writer) error {
		_, err := consent.Publish(w, consent.Notice{Purpose: p, Version: "2", Text: "New terms.", Reconsent: true}, s.Clock.Now())
		return err
	}))
}

// zone applies a rule to a small area around a point.
func zone(t *testing.T, centre geo.Point, rule privacy.AreaRule) apptest.Option {
	var ring [][2]geo.Degrees
	for _, corner := range [][2]geo.Meters{{-5, -5}, {-5, 5}, {5, 0}, {-5, -5}} {
		p := centre.Offset(corner[0], corner[1])
		ring = append(ring, [2]geo.Degrees{p.Lon(), p.Lat()})
	}
	text, err := json.Marshal(object{"type": "Polygon", "coordinates": []any{ring}})
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "zone.geojson")
	require.NoError(t, os.WriteFile(file, text, 0o600))
	return func(c *config.Config) {
		c.Privacy.Areas = append(c.Privacy.Areas, privacy.AreaFile{File: file, Rule: rule})
	}
}

// courierEndings is each way in which a courier stops being one who may be seen,
// and the refusal that their next fix gets.
var courierEndings = map[string]struct {
	do      func(*testing.T, *apptest.Server, rider)
	status  int
	refusal string
}{
	"end of shift": {func(_ *testing.T, _ *apptest.Server, r rider) { r.Do("DELETE /v1/me/courier/shift", nil).OK() }, 409, "off_shift"},
	"withdrawal":   {func(_ *testing.T, _ *apptest.Server, r rider) { r.Do("DELETE /v1/me/consents/courier", nil).OK() }, 403, "consent_required"},
	"erasure":      {func(_ *testing.T, _ *apptest.Server, r rider) { r.Do("DELETE /v1/me", nil).OK() }, 403, "not_a_courier"},
	"dismissal": {func(_ *testing.T, s *apptest.Server, r rider) {
		backendOf(s, r.subject).Do("DELETE /v1/me/courier", nil).OK()
	}, 403, "not_a_courier"},
	"suspension": {func(t *testing.T, s *apptest.Server, r rider) { alterRecord(t, s, r.Client, setSuspension) }, 403, "suspended"},
	"new notice": {func(t *testing.T, s *apptest.Server, _ rider) { demandNewConsent(t, s, consent.Courier) }, 403, "consent_outdated"},
}

// order is a live share, a moment after its grant.
type order struct {
	api.Share
	rider             rider
	customer, backend *apptest.Client
	path              string
}

func offerOf(courier, customer string) object {
	return object{"courier": object{"subject": courier}, "customer": object{"subject": customer}}
}

func placeOrder(s *apptest.Server, r rider, customer string) order {
	o := order{rider: r, customer: s.Person(customer), backend: s.Role(authz.Service)}
	o.Share = apptest.Decode[api.Share](o.backend.Do("POST /v1/shares", offerOf(r.subject, customer)))
	o.path = fmt.Sprint("/v1/shares/", o.ID)
	s.Clock.Advance(time.Second)
	return o
}

func (o order) poll() api.Share { return apptest.Decode[api.Share](o.customer.Do("GET "+o.path, nil)) }
