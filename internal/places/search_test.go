package places_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/valkey-io/valkey-go"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/geo"
	"nearby/internal/testkit/apptest"
	"nearby/internal/testkit/servers"
	"nearby/internal/testkit/shareddata"
)

func TestFaultsOfOtherSystems(t *testing.T) {
	backend := apptest.Start(t).Role(authz.Service)
	for i, c := range []struct{ lat, lon, toLat, toLon, radius, want, within float64 }{
		{10.952859, 106.526802, 10.958879, 106.528055, 1000, 683, 0.5},
		{40.89111, 179.978, 40.89111, -179.978, 5000, 3699, 0.5},
		{40.89111, -179.978, 40.89111, 179.978, 5000, 3699, 0.5},
		{89.9999, 0, 90, 180, 12, 11.12, 0.01},
		{13.0257553, 77.6672509, 17.385044, 78.486671, 900e3, 492.6e3, 50},
		{13.0257553, 77.6672509, 17.385044, 78.486671, 9000e3, 492.6e3, 50},
		{10, 20, -10, -160, 50000e3, float64(geo.Antipode), 0.5},
		{40.71199035644531, -74.0081, 40.71199035644531, -74.0081, 0, 0, 0},
	} {
		collection := fmt.Sprint(i)
		load(backend, collection, place("a", c.toLat, c.toLon, nil))
		found := search(backend, collection, object{"lat": c.lat, "lon": c.lon, "radius_m": c.radius, "limit": 1})
		require.Len(t, found, 1, "%v", c)
		assert.InDelta(t, c.want, found[0].DistanceM, c.within)
	}

	ties := []object{place("a", 1, 2, nil), place("b", 1, 2, nil), place("c", 1, 2, nil)}
	load(backend, "forward", ties...)
	slices.Reverse(ties)
	load(backend, "backward", ties...)
	for _, order := range []string{"nearest", "farthest"} {
		ask := object{"from": "b", "limit": 1, "order": order}
		assert.ElementsMatch(t, []string{"a", "b", "c"}, ids(search(backend, "forward", ask)))
		assert.Equal(t, search(backend, "forward", ask), search(backend, "backward", ask))
	}
}

func TestTheRadiusIsMeasuredToTheExactPoint(t *testing.T) {
	backend := apptest.Start(t).Role(authz.Service)
	start := geo.Wrap(52.52, 13.405)
	var all []object
	for i := range 200 {
		sin, cos := math.Sincos(float64(i))
		distance := 1000 + 1e-4*float64(2*(i%2)-1)
		at := start.Offset(geo.Meters(distance*sin), geo.Meters(distance*cos))
		all = append(all, place(fmt.Sprint(i), float64(at.Lat()), float64(at.Lon()), object{"inside": i%2 == 0}))
	}
	load(backend, "ring", all...)
	found := search(backend, "ring", object{"lat": 52.52, "lon": 13.405, "radius_m": 1000})
	assert.Len(t, found, 100)
	for _, p := range found {
		assert.Equal(t, true, p.Attributes["inside"])
	}
}

// world draws points in a city, across 180 degrees, around a pole and anywhere.
type world struct {
	*rand.Rand
	maxLat geo.Degrees
}

func (w world) length() float64 { return math.Pow(10, 2+5.4*w.Float64()) }

func (w world) point() geo.Point {
	for {
		hub := []geo.Point{geo.Wrap(52.52, 13.405), geo.Wrap(-17, 180), geo.Wrap(w.maxLat, 0)}[w.IntN(3)]
		spread := w.length() / 2
		if p := hub.Offset(geo.Meters(w.NormFloat64()*spread), geo.Meters(w.NormFloat64()*spread)); max(p.Lat(), -p.Lat()) <= w.maxLat {
			return p
		}
	}
}

type shop struct {
	at       geo.Point
	delivers float64
	size     int
}

func TestSearchAgreesWithBruteForce(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		backend, w, shops := s.Role(authz.Service), world{rand.New(rand.NewPCG(1, 2)), 90}, map[string]shop{}
		// Each round replaces most places, which makes the arena move the others.
		for range 4 {
			var batch []object
			for range 600 {
				id, sh := fmt.Sprint(w.IntN(700)), shop{w.point(), w.length() * float64(w.IntN(2)), w.IntN(10)}
				p := place(id, float64(sh.at.Lat()), float64(sh.at.Lon()), object{"size": sh.size, "even": sh.size%2 == 0, "depth": float64(sh.size-5) / 3})
				p["delivery_radius_m"], p["name"] = sh.delivers, strings.Repeat("n", w.IntN(600))
				shops[id], batch = sh, append(batch, p)
			}
			load(backend, "shops", batch...)
			for range 10 {
				id := fmt.Sprint(w.IntN(700))
				backend.Do("DELETE /v1/places/shops/"+id, nil).OK()
				delete(shops, id)
			}
		}
		require.Equal(t, len(shops), count(backend, "shops"))

		total := 0
		for range 160 {
			start := w.point()
			ask, matches := w.search(start)
			want := []string{}
			for id, sh := range shops {
				if matches(sh) {
					want = append(want, id)
				}
			}
			slices.SortFunc(want, func(a, b string) int {
				return cmp.Compare(geo.Distance(start, shops[a].at), geo.Distance(start, shops[b].at))
			})
			if ask["order"] == "farthest" {
				slices.Reverse(want)
			}
			require.Equal(t, want, ids(search(backend, "shops", ask)), "%v", ask)
			total += len(want)
		}
		assert.Greater(t, total, 3000)
	})
}

// search draws a search, and a plain statement of what it should find.
func (w world) search(start geo.Point) (object, func(shop) bool) {
	ask := object{"lat": start.Lat(), "lon": start.Lon(), "limit": 30 + w.IntN(71), "order": []string{"nearest", "farthest"}[w.IntN(2)]}
	inArea, passes := func(shop) bool { return true }, func(shop) bool { return true }
	switch a, b, radius := w.point(), w.point(), w.length(); w.IntN(5) {
	case 0:
		ask["radius"], ask["unit"] = radius/0.3048, "ft"
		inArea = func(s shop) bool { return float64(geo.Distance(start, s.at)) <= radius }
	case 1:
		south, north := min(a.Lat(), b.Lat()), max(a.Lat(), b.Lat())
		ask["box"] = object{"south": south, "west": a.Lon(), "north": north, "east": b.Lon()}
		east := func(p geo.Point) float64 { return math.Mod(float64(p.Lon()-a.Lon())+360, 360) }
		inArea = func(s shop) bool { return s.at.Lat() >= south && s.at.Lat() <= north && east(s.at) <= east(b) }
	case 2:
		r := geo.Rectangle{Center: start, Width: geo.Meters(radius), Height: geo.Meters(w.length())}
		ask["box"] = object{"width": r.Width, "height": r.Height}
		inArea = func(s shop) bool { return r.Contains(s.at) }
	case 3:
		ask["delivers"] = true
		inArea = func(s shop) bool { return s.delivers > 0 && float64(geo.Distance(start, s.at)) <= s.delivers }
	}
	switch low, high := w.IntN(12)-6, w.IntN(40); w.IntN(5) {
	case 2:
		ask["where"] = object{"depth": object{"gte": float64(low) / 3, "lt": float64(low+high) / 3}}
		passes = func(s shop) bool { return s.size-5 >= low && s.size-5 < low+high }
	case 3:
		ask["where"] = object{"depth": float64(low) / 3}
		passes = func(s shop) bool { return s.size-5 == low }
	case 0:
		ask["where"] = object{"even": true, "size": []int{1, 2, 8}}
		passes = func(s shop) bool { return s.size == 2 || s.size == 8 }
	case 1:
		ask["where"] = object{"size": object{"gt": 2, "max": 7}}
		passes = func(s shop) bool { return s.size > 2 && s.size <= 7 }
	}
	return ask, func(s shop) bool { return inArea(s) && passes(s) }
}

// redisScale is how much longer Redis's distances run, on its larger sphere.
const redisScale = 6372797.560856 / float64(geo.EarthRadius)

func TestRedisReferenceCases(t *testing.T) {
	backend := apptest.Start(t).Role(authz.Service)
	for _, row := range shareddata.Rows(t, "reference/redis_members.csv") {
		load(backend, row["set"], place(row["member"], row.Float(t, "lat"), row.Float(t, "lon"), nil))
	}
	for _, row := range shareddata.Rows(t, "reference/redis_searches.csv") {
		ask := object{"unit": row["unit"], "from": row["from_member"]}
		if row["from_member"] == "" {
			ask["lat"], ask["lon"] = row.Float(t, "lat"), row.Float(t, "lon")
		}
		if row["radius"] != "" {
			ask["radius"] = row.Float(t, "radius")
		} else {
			// Six members of the set "corner" lie exactly on the box's edge on Redis's sphere,
			// and are out only by the 0.3 m that it moves them. This is the same box on ours.
			size := func(column string) float64 { return row.Float(t, column)/redisScale - 0.0006 }
			require.Equal(t, "km", row["unit"])
			ask["box"] = object{"width": size("box_width"), "height": size("box_height")}
		}
		if row["order"] == "desc" {
			ask["order"] = "farthest"
		}
		if row["count"] != "" {
			ask["limit"] = row.Float(t, "count")
		}
		found := apptest.Decode[api.PlacePage](backend.Do("POST /v1/places/"+row["set"]+"/search", ask)).Places
		want := strings.Split(row["expected_members"], "|")
		if row["order"] != "" {
			require.Equal(t, want, ids(found), "%v", row)
		}
		require.ElementsMatch(t, want, ids(found), "%v", row)
		for i, distance := range strings.FieldsFunc(row["expected_distances"], func(r rune) bool { return r == '|' }) {
			// Redis moves each member by up to 0.3 m.
			assert.InDelta(t, shareddata.Row{"d": distance}.Float(t, "d"), found[slices.Index(ids(found), want[i])].Distance*redisScale, 0.0005)
		}
	}
}

func TestSearchAgreesWithRedis(t *testing.T) {
	redis, err := valkey.NewClient(valkey.ClientOption{InitAddress: []string{servers.NewValkey(t).Addr()}, DisableCache: true})
	require.NoError(t, err)
	defer redis.Close()
	backend, w := apptest.Start(t).Role(authz.Service), world{rand.New(rand.NewPCG(3, 4)), 85}
	points, add := map[string]geo.Point{}, redis.B().Geoadd().Key("shops").LongitudeLatitudeMember()
	var batch []object
	for i := range 400 {
		id, at := fmt.Sprint(i), w.point()
		points[id], batch = at, append(batch, place(id, float64(at.Lat()), float64(at.Lon()), nil))
		add = add.LongitudeLatitudeMember(float64(at.Lon()), float64(at.Lat()), id)
	}
	load(backend, "shops", batch...)
	require.NoError(t, redis.Do(t.Context(), add.Build()).Error())

	agreed, differed := 0, 0
	for i := range 160 {
		start, width, height := w.point(), w.length(), w.length()
		ask := object{"lat": start.Lat(), "lon": start.Lon(), "limit": 100}
		shape := []any{"BYRADIUS", width * redisScale}
		inside := func(p geo.Point) bool { return float64(geo.Distance(start, p)) <= width }
		if i%2 == 0 {
			ask["radius_m"] = width
		} else {
			ask["box"], shape = object{"width": width, "height": height}, []any{"BYBOX", width * redisScale, height * redisScale}
			inside = geo.Rectangle{Center: start, Width: geo.Meters(width), Height: geo.Meters(height)}.Contains
		}
		args := strings.Fields(fmt.Sprintln(slices.Concat([]any{"FROMLONLAT", start.Lon(), start.Lat()}, shape, []any{"m"})...))
		theirs, err := redis.Do(t.Context(), redis.B().Arbitrary("GEOSEARCH").Keys("shops").Args(args...).Build()).AsStrSlice()
		require.NoError(t, err)
		ours := ids(search(backend, "shops", ask))
		for id, at := range points {
			if found := slices.Contains(ours, id); found != slices.Contains(theirs, id) {
				differed++
				require.Equal(t, inside(at), found, "brute force sides with Redis on %v in %v", at, ask)
			} else if found {
				agreed++
			}
		}
	}
	t.Logf("%d results agreed; brute force settled %d against Redis", agreed, differed)
	assert.Greater(t, agreed, max(3000, 20*differed))
}
