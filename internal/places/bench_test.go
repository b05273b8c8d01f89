package places_test

import (
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/app"
	"nearby/internal/authz"
	"nearby/internal/geo"
	"nearby/internal/places"
	"nearby/internal/testkit/apptest"
)

func inCity(r *rand.Rand) geo.Point {
	return geo.Wrap(52.52, 13.405).Offset(geo.Meters(r.NormFloat64()*8000), geo.Meters(r.NormFloat64()*8000))
}

// BenchmarkSearch runs the whole handler, without a socket, on a million places in one city.
func BenchmarkSearch(b *testing.B) {
	s, r := apptest.Start(b), rand.New(rand.NewPCG(1, 2))
	node := s.Nodes[0].App
	backend, err := node.Verifier.Verify(b.Context(), s.Role(authz.Service).Token, time.Now())
	require.NoError(b, err)
	var batch []places.Document
	for i := range 1_000_000 {
		at := inCity(r)
		at = geo.Wrap(geo.Degrees(math.Round(float64(at.Lat())*1e6)/1e6), geo.Degrees(math.Round(float64(at.Lon())*1e6)/1e6)) // as files give it
		d := places.Document{ID: fmt.Sprintf("%07d", i), Name: fmt.Sprint("Shop ", i), Lat: new(at.Lat()), Lon: new(at.Lon())}
		d.Attributes = map[string]places.Value{
			"type": places.Text([]string{"pickup", "store", "cafe", "locker"}[r.IntN(4)]), "open": places.Bool(r.IntN(4) > 0),
			"rating": places.Number(float64(10+r.IntN(41)) / 10), "brand": places.Number(float64(r.IntN(1000))),
		}
		if r.IntN(100) == 0 {
			d.DeliveryRadius = geo.Meters(500 + r.IntN(3000))
		}
		if batch = append(batch, d); len(batch) == places.MaxBatch {
			require.NoError(b, node.Places.PutAll(b.Context(), backend, "shops", batch, ""))
			batch = batch[:0]
		}
	}
	header := http.Header{"Authorization": {"Bearer " + s.Person("anyone").Token}}
	// The test server logs every request, so the searches go to a node of their own.
	s.Stop()
	start := time.Now()
	node, err = app.Open(b.Context(), s.Config, slog.New(slog.DiscardHandler), time.Now)
	require.NoError(b, err)
	defer node.Close()
	b.Logf("loaded in %v", time.Since(start))
	for _, c := range []struct{ name, rest string }{
		{"nearest", `"limit":20`},
		{"equals", `"radius_m":5000,"where":{"type":"pickup","open":true}`},
		{"rare", `"where":{"brand":7}`},
		{"range", `"where":{"rating":{"min":4}}`},
		{"wide range", `"where":{"brand":{"max":500}}`},
		{"delivers", `"delivers":true`},
		{"farthest", `"radius_m":1000,"order":"farthest"`},
	} {
		bodies := make([]string, 1<<16)
		for i := range bodies {
			at := inCity(r)
			bodies[i] = fmt.Sprintf(`{"lat":%.6f,"lon":%.6f,%s}`, at.Lat(), at.Lon(), c.rest)
		}
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			body := new(strings.Reader)
			request := httptest.NewRequest(http.MethodPost, "/v1/places/shops/search", body)
			request.Header = header
			reply := httptest.NewRecorder()
			for i := 0; b.Loop(); i++ {
				body.Reset(bodies[i%len(bodies)])
				reply.Body.Reset()
				node.Handler.ServeHTTP(reply, request)
				if !strings.HasPrefix(string(reply.Body.Bytes()[:9]), `{"places"`) {
					b.Fatal(reply.Body)
				}
			}
		})
	}
}
