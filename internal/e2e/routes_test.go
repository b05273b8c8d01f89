package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/geo"
	"nearby/internal/testkit/apptest"
)

// Who may call a route. The first of each list is whom its sample is sent as.
var (
	anybody    = []string{"nobody", "person", "acting", "service", "privacy", "safety", "admin"}
	anyToken   = anybody[1:]
	anyPerson  = []string{"person", "acting", "privacy", "safety", "admin"}
	neighbours = anyPerson[:2]
	anyStaff   = []string{"privacy", "safety", "admin"}
	managers   = []string{"service", "admin"}
	officers   = []string{"privacy", "admin"}
	analysts   = []string{"safety", "admin"}
	admins     = []string{"admin"}
	backends   = []string{"service"}
	shareSides = []string{"person", "acting", "service"}
	riders     = []string{"courier", "person", "acting", "privacy", "safety", "admin"}
)

// sample is a request that succeeds in a scene, also after those before it.
type sample struct {
	route string
	may   []string
	body  any
	// rest follows the route's path.
	rest string
}

// The scene's people are at marked points, whose digits appear nowhere by chance.
var (
	home, office = geo.Wrap(52.5198765, 13.4056789), geo.Wrap(52.5212345, 13.4087654)
	kerb         = geo.Wrap(52.5234567, 13.4123456)
	shop         = object{"id": "shop", "lat": 48.1371543, "lon": 11.5753821}
)

const (
	markedSubject = "marked-subject-5f2c"
	markedCard    = "marked-card-9d41"
	markedTag     = "marked-tag-77e0"
)

var samples = []sample{
	{"GET /healthz", anybody, nil, ""},
	{"GET /readyz", anybody, nil, ""},
	{"GET /v1/notices", anyToken, nil, ""},
	{"PUT /v1/me/consents/{purpose}", anyPerson, object{"notice_version": "1"}, ""},
	{"PATCH /v1/me", anyPerson, object{"card": object{"nick": markedCard}, "tags": []string{markedTag}}, ""},
	{"GET /v1/me", anyPerson, nil, ""},
	{"PUT /v1/me/position", neighbours, apptest.At(office), ""},
	{"POST /v1/me/heartbeat", neighbours, nil, ""},
	{"POST /v1/nearby", neighbours, object{"limit": 1}, ""},
	{"POST /v1/shakes", neighbours, apptest.At(home), ""},
	{"GET /v1/shakes/{id}", neighbours, nil, ""},
	{"POST /v1/me/reports", anyPerson, `{"id":"{other}","reason":"spam"}`, ""},
	{"PUT /v1/me/blocks/{id}", anyPerson, nil, ""},
	{"GET /v1/me/blocks", anyPerson, nil, ""},
	{"DELETE /v1/me/blocks/{id}", anyPerson, nil, ""},
	{"GET /v1/me/export", anyPerson, nil, ""},
	{"POST /v1/people/resolve", backends, `{"ids":["{person}"]}`, ""},

	{"PUT /v1/places/{collection}/{id}", managers, shop, ""},
	{"POST /v1/places/{collection}/batch", managers, object{"places": []object{shop}}, ""},
	{"GET /v1/places", managers, nil, ""},
	{"POST /v1/places/{collection}/list", managers, object{}, ""},
	{"GET /v1/places/{collection}", anyToken, nil, ""},
	{"GET /v1/places/{collection}/{id}", anyToken, nil, ""},
	{"POST /v1/places/{collection}/fetch", anyToken, object{"ids": []string{"shop"}}, ""},
	{"POST /v1/places/{collection}/search", anyToken, apptest.At(home), ""},
	{"POST /v1/distance", anyToken, object{"from": apptest.At(home), "to": apptest.At(office)}, ""},
	{"DELETE /v1/places/{collection}/{id}", managers, nil, ""},
	{"DELETE /v1/places/{collection}", managers, nil, ""},
	{"POST /v1/imports", managers, object{"collection": "shops"}, ""},
	{"POST /v1/imports/{id}/batch", managers, object{"places": []object{shop}}, ""},
	{"POST /v1/imports/{id}/commit", managers, nil, ""},
	{"DELETE /v1/imports/{id}", managers, nil, ""},

	{"PUT /v1/me/courier", []string{"acting"}, nil, ""},
	{"GET /v1/me/courier", riders, nil, ""},
	{"PUT /v1/me/courier/shift", riders, nil, ""},
	{"PUT /v1/me/courier/position", riders, apptest.At(kerb), ""},
	{"POST /v1/couriers/nearby", neighbours, apptest.At(home), ""},
	{"POST /v1/couriers/dispatch", backends, apptest.At(home), ""},
	{"POST /v1/shares", backends, offerOf("rider", markedSubject), ""},
	{"GET /v1/shares", anyPerson, nil, ""},
	{"GET /v1/shares/{id}", shareSides, nil, ""},
	{"POST /v1/shares/{id}/ticket", shareSides, nil, ""},
	{"GET /v1/shares/{id}/events", shareSides, nil, ""},
	{"DELETE /v1/shares/{id}", shareSides, nil, ""},
	{"DELETE /v1/me/courier/shift", riders, nil, ""},
	{"DELETE /v1/me/courier", riders, nil, ""},

	{"GET /metrics", admins, nil, ""},
	{"GET /v1/admin/signals", analysts, nil, ""},
	{"GET /v1/admin/cases", analysts, nil, ""},
	{"GET /v1/admin/cases/{number}", analysts, nil, ""},
	{"PATCH /v1/admin/cases/{number}", analysts, object{"status": "dismissed"}, ""},
	{"POST /v1/admin/people/lookup", anyStaff, object{"query": markedSubject}, ""},
	{"GET /v1/admin/people/{id}", anyStaff, nil, ""},
	{"GET /v1/admin/people/{id}/timeline", analysts, nil, ""},
	{"GET /v1/admin/explain", analysts, nil, "?viewer={other}&target={person}"},
	{"GET /v1/admin/people/{id}/export", officers, nil, ""},
	{"GET /v1/admin/people/{id}/consents", officers, nil, ""},
	{"PUT /v1/admin/people/{id}/hiding", analysts, object{"reason": "see " + markedSubject}, ""},
	{"DELETE /v1/admin/people/{id}/hiding", analysts, nil, ""},
	{"DELETE /v1/admin/people/{id}/suspension", analysts, nil, ""},
	{"PUT /v1/admin/people/{id}/suspension", analysts, object{"reason": "see " + markedSubject}, ""},
	{"GET /v1/admin/notices", officers, nil, ""},
	{"POST /v1/admin/notices", officers, object{"purpose": "shake", "version": "2", "text": "New words."}, ""},
	{"GET /v1/admin/ledger", officers, nil, ""},
	{"GET /v1/admin/overview", anyStaff, nil, ""},
	{"GET /v1/admin/audit", anyStaff, nil, ""},
	{"POST /v1/admin/audit/verify", anyStaff, nil, ""},
	{"GET /v1/admin/webhooks", admins, nil, ""},

	{"DELETE /v1/me/position", anyPerson, nil, ""},
	{"DELETE /v1/me/consents/{purpose}", anyPerson, nil, ""},
	{"DELETE /v1/admin/people/{id}/consents/{purpose}", officers, nil, ""},
	{"DELETE /v1/me", anyPerson, nil, ""},
	{"DELETE /v1/admin/people/{id}", officers, nil, ""},
	{"POST /v1/admin/compact", admins, nil, ""},
}

// scene is a person with a neighbour, a shake, an open case and a courier's share.
type scene struct {
	callers map[string]*apptest.Client
	other   *apptest.Client
	// ids gives the {id} of each route that holds a key.
	ids map[string]string
}

func newScene(t *testing.T, s *apptest.Server) *scene {
	me, courier, backend := s.Join(markedSubject, home), hire(s, "rider"), s.Role(authz.Service)
	sc := &scene{other: s.Join("neighbour", berlin), callers: map[string]*apptest.Client{
		"nobody": s.Anonymous(), "person": me, "courier": courier.Client, "acting": backendOf(s, markedSubject), "service": backend,
		"privacy": s.Role(authz.Privacy), "safety": s.Role(authz.Safety), "admin": s.Role(authz.Admin),
	}}
	raiseSignal(t, s, me, abuse.Probing)
	backend.Do("PUT /v1/places/shops/shop", shop).OK()
	idOf := func(r *apptest.Reply) string { return apptest.Decode[struct{ ID string }](r).ID }
	sc.ids = map[string]string{
		"/v1/admin": me.ID, "/v1/me": sc.other.ID, "/v1/places": "shop",
		"/v1/shakes":         idOf(me.Consent("shake").Do("POST /v1/shakes", apptest.At(home))),
		"/v1/shares":         idOf(backend.Do("POST /v1/shares", offerOf("rider", markedSubject))),
		"POST /v1/imports":   idOf(backend.Do("POST /v1/imports", object{"collection": "shops"})),
		"DELETE /v1/imports": idOf(backend.Do("POST /v1/imports", object{"collection": "shops"})),
	}
	s.Clock.Advance(time.Second)
	courier.ride(kerb)
	return sc
}

func (sc *scene) send(as string, r sample) *apptest.Reply {
	call := r.route + r.rest
	for part, id := range sc.ids {
		if strings.Contains(r.route, part) {
			call = strings.Replace(call, "{id}", id, 1)
		}
	}
	fill := strings.NewReplacer("{purpose}", "nearby", "{collection}", "shops", "{number}", "1", "{person}", sc.callers["person"].ID, "{other}", sc.other.ID)
	if text, ok := r.body.(string); ok {
		r.body = fill.Replace(text)
	}
	return sc.callers[as].Do(fill.Replace(call), r.body)
}

func TestEveryRouteWithEveryRoleAndWithNone(t *testing.T) {
	var described, tried []string
	for path, item := range apptest.Spec().Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	for _, r := range samples {
		tried = append(tried, r.route)
	}
	require.ElementsMatch(t, described, tried, "every route needs a sample")

	for _, r := range samples {
		t.Run(r.route, func(t *testing.T) {
			s := apptest.Start(t)
			sc := newScene(t, s)
			for _, as := range slices.DeleteFunc(slices.Clone(anybody), func(as string) bool { return slices.Contains(r.may, as) }) {
				switch reply := sc.send(as, r); {
				case as == "nobody":
					reply.Refused(401, "token_missing")
				case slices.Equal(r.may, shareSides):
					reply.Refused(404, "share_not_found")
				default:
					assert.Equal(t, 403, reply.Status, "%s: %s", as, reply.Body)
					assert.Regexp(t, `"code":"(missing_role|subject_required|staff_token)"`, string(reply.Body), as)
				}
			}
			sc.send(r.may[0], r).OK()
			// The others get past the check of roles, though they may lack a consent.
			for _, as := range r.may[1:] {
				assert.NotRegexp(t, `"status":(401|5..)|"code":"(missing_role|subject_required|staff_token)"`, string(sc.send(as, r).Body), as)
			}
		})
	}
}
