package places_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/testkit/apptest"
)

type object = apptest.Object

func place(id string, lat, lon float64, attributes object) object {
	return object{"id": id, "lat": lat, "lon": lon, "attributes": attributes}
}

func load(c *apptest.Client, collection string, all ...object) {
	for batch := range slices.Chunk(all, 2000) {
		c.Do("POST /v1/places/"+collection+"/batch", object{"places": batch}).OK()
	}
}

// search returns the places on every page.
func search(c *apptest.Client, collection string, ask object) (found []api.Place) {
	for ask = maps.Clone(ask); ; {
		page := apptest.Decode[api.PlacePage](c.Do("POST /v1/places/"+collection+"/search", ask))
		found = append(found, page.Places...)
		if ask["cursor"] = page.NextCursor; page.NextCursor == "" {
			return found
		}
	}
}

func ids(found []api.Place) []string {
	list := []string{}
	for _, p := range found {
		list = append(list, p.ID)
	}
	return list
}

func count(c *apptest.Client, collection string) int {
	return apptest.Decode[api.CollectionSummary](c.Do("GET /v1/places/"+collection, nil)).Count
}

func TestAPlaceIsKeptExactly(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		backend, anyone := s.Role(authz.Service), s.Person("anyone")
		const want = `{"id":"a","name":"<Café \"1\">","lat":57.64911012345678,"lon":10.40744,"geohash":"u4pruydqqvj8",
			"delivery_radius_m":1500.5,"attributes":{"key":9007199254740993,"hours":{"mon":[9,17]},"open":true}}`
		saved := backend.Do("PUT /v1/places/shops/a", strings.Replace(want, `"geohash":"u4pruydqqvj8",`, "", 1)).OK()
		assert.JSONEq(t, want, string(saved.Body))
		s.Restart()
		assert.Equal(t, saved.Body, anyone.Do("GET /v1/places/shops/a", nil).OK().Body)
		assert.Contains(t, string(saved.Body), "9007199254740993")

		backend.Do("PUT /v1/places/shops/a", object{"lat": 1, "lon": 2}).OK()
		assert.JSONEq(t, `{"type":"Feature","id":"a","geometry":{"type":"Point","coordinates":[2,1]},
			"properties":{"name":"","attributes":{},"geohash":"s01mtw037ms0"}}`,
			string(anyone.Do("GET /v1/places/shops/a?format=geojson", nil).OK().Body))
		assert.Equal(t, []string{"a"}, ids(search(anyone, "shops", object{"lat": 57, "lon": 10})))

		page := apptest.Decode[api.PlacePage](anyone.Do("POST /v1/places/shops/fetch", object{"ids": []string{"x", "a", "y"}}))
		assert.Equal(t, [][]string{{"a"}, {"x", "y"}}, [][]string{ids(page.Places), page.Missing})

		backend.Do("DELETE /v1/places/shops/a", nil).OK()
		anyone.Do("GET /v1/places/shops/a", nil).Refused(404, "no_such_place")
		assert.JSONEq(t, `{"collections":[{"name":"shops","count":0}]}`, string(backend.Do("GET /v1/places", nil).OK().Body))
	})
}

func TestAnyTextIsAnID(t *testing.T) {
	s := apptest.Start(t)
	backend := s.Role(authz.Service)
	all := []string{"node/1", "a@b", "a%40b", "100%", "a b", "a+b", "门店 1/%2F", "search", "batch", "a?b#c", "a,b;c=d", `"`, "007"}
	collection := url.PathEscape("门店")
	for _, id := range all {
		path := "/v1/places/" + collection + "/" + url.PathEscape(id)
		backend.Do("PUT "+path, object{"lat": 1, "lon": 2}).OK()
		assert.Equal(t, id, apptest.Decode[api.Place](backend.Do("GET "+path, nil)).ID)
	}
	assert.ElementsMatch(t, all, ids(search(backend, collection, object{"from": "search"})))
	assert.Equal(t, "a@b", apptest.Decode[api.Place](backend.Do("GET /v1/places/"+collection+"/a%40b", nil)).ID)
	for _, id := range all {
		backend.Do("DELETE /v1/places/"+collection+"/"+url.PathEscape(id), nil).OK()
	}
	assert.Zero(t, count(backend, collection))
}

func TestDroppingACollectionLeavesItsNeighbours(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		admin := s.Role(authz.Admin)
		load(admin, "shop", many(2500)...)
		load(admin, "shops", many(3)...)
		admin.Do("DELETE /v1/places/shop", nil).OK()
		for range 2 {
			admin.Do("GET /v1/places/shop", nil).Refused(404, "no_such_collection")
			assert.Equal(t, 3, count(admin, "shops"))
			s.Restart()
		}
	})
}

func many(n int) []object {
	all := make([]object, n)
	for i := range all {
		all[i] = place(fmt.Sprint(i), 52+float64(i)/1e4, 13, nil)
	}
	return all
}

func TestOnlyServiceAndAdminManagePlaces(t *testing.T) {
	s := apptest.Start(t)
	load(s.Role(authz.Service), "shops", many(1)...)
	batch := object{"places": many(1)}
	for call, body := range map[string]any{
		"PUT /v1/places/shops/0": object{"lat": 1, "lon": 2}, "DELETE /v1/places/shops/0": nil, "DELETE /v1/places/shops": nil,
		"POST /v1/places/shops/batch": batch, "POST /v1/places/shops/list": nil, "GET /v1/places": nil,
		"POST /v1/imports": object{"collection": "shops"}, "POST /v1/imports/x/batch": batch,
		"POST /v1/imports/x/commit": nil, "DELETE /v1/imports/x": nil,
	} {
		s.Person("anyone").Do(call, body).Refused(403, "missing_role")
		s.Role(authz.Privacy|authz.Safety).Do(call, body).Refused(403, "missing_role")
		s.Anonymous().Do(call, body).Refused(401, "token_missing")
	}
	s.Anonymous().Do("POST /v1/places/shops/search", object{"lat": 1, "lon": 2}).Refused(401, "token_missing")
	assert.Equal(t, 1, count(s.Person("anyone"), "shops"))
}

func TestSearchesSpendTheCallersAllowance(t *testing.T) {
	s := apptest.Start(t, apptest.DefaultLimits)
	load(s.Role(authz.Service), "shops", many(1)...)
	anyone := s.Person("anyone")
	for range s.Config.Limits.Requests.Burst {
		anyone.Do("POST /v1/places/shops/search", object{"lat": 1, "lon": 2}).OK()
	}
	anyone.Do("POST /v1/places/shops/search", object{"lat": 1, "lon": 2}).Refused(429, "rate_limited")
}

func TestBadInputNamesItsFieldAndChangesNothing(t *testing.T) {
	s := apptest.Start(t)
	backend := s.Role(authz.Service)
	load(backend, "shops", many(1)...)
	const put, find, at = "PUT /v1/places/shops/a", "POST /v1/places/shops/search", `{"lat":48.8566,"lon":2.3522,`
	for _, c := range []struct{ call, body, field string }{
		{put, `{"lat":1}`, "lon"},
		{put, `{"lat":116,"lon":39}`, "lat"},
		{put, `{"lat":"1","lon":2}`, "lat"},
		{put, at + `"id":"b"}`, "id"},
		{put, at + `"delivery_radius_m":-1}`, "delivery_radius_m"},
		{put, at + `"datum":"mars"}`, "datum"},
		{put, at + `"name":"` + strings.Repeat("x", 1025) + `"}`, "name"},
		{put, at + `"attributes":{"":1}}`, "attributes"},
		{put, at + `"attributes":{"a":1e999}}`, ""},
		{put, at + `"attributes":{"a":[[[[[[[[[]]]]]]]]]}}`, ""},
		{put, at + `"attributes":{"a":"` + strings.Repeat("x", 32760) + `"}}`, "attributes"},
		{put + "%00", at + `"name":""}`, "id"},
		{"PUT /v1/places/a%20b/a", at + `"name":""}`, "collection"},
		{"POST /v1/places/shops/batch", `{"places":[{"id":"b","lat":1,"lon":2},{"id":"c","lat":1}]}`, "places[1].lon"},
		{"POST /v1/places/shops/batch", `{"places":[]}`, "places"},
		{"POST /v1/places/shops/fetch", `{"ids":[]}`, "ids"},
		{find, `{}`, "lat"},
		{find, at + `"from":"0"}`, "from"},
		{find, at + `"radius_m":-1}`, "radius_m"},
		{find, at + `"radius_m":"far"}`, "radius_m"},
		{find, at + `"radius_m":1,"radius":1}`, "radius"},
		{find, at + `"unit":"yd"}`, "unit"},
		{find, at + `"limit":101}`, "limit"},
		{find, at + `"order":"asc"}`, "order"},
		{find, at + `"format":"kml"}`, "format"},
		{find, at + `"box":{"south":1,"width":2}}`, "box"},
		{find, at + `"box":{"south":2,"west":0,"north":1,"east":1}}`, "box.south"},
		{find, at + `"where":{"a":null}}`, "where"},
		{find, at + `"where":{"a":[]}}`, "where"},
		{find, at + `"where":{"a":{"like":"x"}}}`, "where"},
		{find, at + `"where":{"a":{"min":"4"}}}`, "where"},
		{find, at + `"where":{"a":[[[[[[[[[]]]]]]]]]}}`, ""},
		{"POST /v1/distance", `{"from":{"lat":1,"lon":2},"to":{"lat":1}}`, "to.lon"},
	} {
		problem := backend.Do(c.call, c.body).Refused(422, "invalid_field")
		assert.Equal(t, c.field, problem.Field, "%.80s", c.body)
		assert.NotContains(t, problem.Detail, "8566")
	}
	backend.Do(find, at+`"radius_km":1}`).Refused(422, "unknown_field")
	backend.Do(find, object{"from": "nowhere"}).Refused(404, "no_such_place")
	backend.Do("POST /v1/places/typo/search", at+`"limit":1}`).Refused(404, "no_such_collection")
	assert.Equal(t, 1, count(backend, "shops"))
	assert.NotContains(t, s.Log(), "8566")
}

func TestCoordinatesComeBackInTheCallersDatum(t *testing.T) {
	s := apptest.Start(t, func(c *config.Config) { c.Presence.Datum = geo.GCJ02 })
	backend := s.Role(authz.Service)
	backend.Do("PUT /v1/places/shops/a", object{"lat": 39.908823, "lon": 116.39747}).OK()
	own := apptest.Decode[api.Place](backend.Do("GET /v1/places/shops/a", nil))
	assert.Equal(t, [2]float64{39.908823, 116.39747}, [2]float64{own.Lat, own.Lon})

	for _, datum := range []string{"wgs84", "bd09"} {
		p := apptest.Decode[api.Place](backend.Do("GET /v1/places/shops/a?datum="+datum, nil))
		assert.Greater(t, geo.Distance(pointOf(p), pointOf(own)), geo.Meters(500))
		assert.Equal(t, own.Geohash, p.Geohash)
		near := object{"lat": p.Lat, "lon": p.Lon, "radius_m": 0.001}
		box := object{"box": object{"south": p.Lat, "west": p.Lon, "north": p.Lat, "east": p.Lon}}
		for _, ask := range []object{near, box} {
			assert.Empty(t, search(backend, "shops", ask))
			ask["datum"] = datum
			assert.Equal(t, []api.Place{p}, search(backend, "shops", ask))
		}
	}
}

func pointOf(p api.Place) geo.Point { return geo.Wrap(geo.Degrees(p.Lat), geo.Degrees(p.Lon)) }

func TestSearchAsGeoJSONInAUnit(t *testing.T) {
	s := apptest.Start(t)
	backend := s.Role(authz.Service)
	load(backend, "shops", place("a", 0, 1, object{"n": 1}), place("b", 0, 2, nil))
	reply := backend.Do("POST /v1/places/shops/search", object{"lat": 0, "lon": 0, "radius": 70, "unit": "mi", "format": "geojson"}).OK()
	assert.Equal(t, "application/geo+json", reply.Header.Get("Content-Type"))
	assert.JSONEq(t, `{"type":"FeatureCollection","features":[{"type":"Feature","id":"a","geometry":{"type":"Point","coordinates":[1,0]},
		"properties":{"name":"","attributes":{"n":1},"geohash":"s008nb00j8n0","distance_m":111195.08,"distance":69.09342}}]}`, string(reply.Body))
}

func TestDistanceIsOnTheEllipsoid(t *testing.T) {
	s := apptest.Start(t)
	load(s.Role(authz.Service), "shops", place("a", 0, 1, nil))
	ask := object{"from": object{"collection": "shops", "id": "a"}, "to": object{"lat": 0, "lon": 2}, "unit": "km"}
	got := apptest.Decode[api.Distance](s.Person("anyone").Do("POST /v1/distance", ask))
	assert.InDelta(t, 111319.4908, got.DistanceM, 0.001)
	assert.InDelta(t, 111.3194908, got.Distance, 1e-6)
}

func TestFilters(t *testing.T) {
	s := apptest.Start(t)
	backend := s.Role(authz.Service)
	load(backend, "shops", many(100)...)
	load(backend, "shops",
		place("a", 53, 13, object{"type": "pickup", "open": true, "rating": 4, "tags": []any{`x","y`, "<é>", 7, []any{"z"}}}),
		place("b", 54, 13, object{"type": "pickup", "open": false, "rating": 4.5}),
		place("c", 55, 13, object{"type": "store", "open": "true", "rating": "5"}))
	for where, want := range map[string]string{
		`{"type":"pickup","open":true}`: "a", `{"type":["store","pickup"],"open":[false,"true"]}`: "b c",
		`{"rating":4.0}`: "a", `{"rating":{"min":4}}`: "a b", `{"rating":{"gt":4,"lte":4.5}}`: "b", `{"rating":{"lt":4}}`: "",
		`{"rating":{"in":[4,4.5],"max":4.2}}`: "a", `{"type":{"eq":"store"}}`: "c", `{"missing":1}`: "",
		`{"tags":"<e\u0301>"}`: "a", `{"tags":["x\",\"y"]}`: "a", `{"tags":["y","z"]}`: "", `{"tags":{"gte":7}}`: "a",
	} {
		found := search(backend, "shops", object{"lat": 52, "lon": 13, "limit": 1, "where": json.RawMessage(where)})
		assert.Equal(t, want, strings.Join(ids(found), " "), where)
	}
}

func TestACursorIsForOneCallerAndOneSearch(t *testing.T) {
	s := apptest.Start(t)
	backend := s.Role(authz.Service)
	load(backend, "shops", many(3)...)
	load(backend, "other", many(3)...)
	ask := object{"lat": 52, "lon": 13, "limit": 1}
	ask["cursor"] = apptest.Decode[api.PlacePage](backend.Do("POST /v1/places/shops/search", ask)).NextCursor
	s.Person("anyone").Do("POST /v1/places/shops/search", ask).Refused(422, "invalid_cursor")
	backend.Do("POST /v1/places/other/search", ask).Refused(422, "invalid_cursor")
	for field, value := range (object{"lat": 53, "order": "farthest", "radius_m": 900, "where": object{"a": 1}, "delivers": true}) {
		changed := maps.Clone(ask)
		changed[field] = value
		backend.Do("POST /v1/places/shops/search", changed).Refused(422, "invalid_cursor")
	}
	s.Restart()
	require.Equal(t, []string{"1", "2"}, ids(search(backend, "shops", ask)))
}
