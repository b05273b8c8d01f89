package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"nearby/api"
	"nearby/internal/app"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/httpapi"
	"nearby/internal/ratelimit"
	"nearby/internal/testkit/apptest"
)

// depot is a node that logs nothing, with couriers on shift around one city.
// Each has a share for one customer.
type depot struct {
	b                         *testing.B
	node                      *app.App
	backend                   string
	riders, customers, shares []string
}

func newDepot(b *testing.B, size int, now func() time.Time) *depot {
	c := config.Default()
	c.DataDir, c.Server.Listen, c.Server.MaxRequestsPerSecond, c.Limits = b.TempDir(), "127.0.0.1:0", 1e9, ratelimit.Unlimited()
	node, err := app.Open(context.Background(), c, slog.New(slog.DiscardHandler), now)
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, node.Close()) })
	d := &depot{b: b, node: node, riders: make([]string, size), customers: make([]string, size), shares: make([]string, size)}
	d.backend = d.token("backend", authz.Service)
	var hiring errgroup.Group
	hiring.SetLimit(64)
	for i := range size {
		hiring.Go(func() error {
			courier, customer := fmt.Sprint("rider-", i), fmt.Sprint("customer-", i)
			d.riders[i], d.customers[i] = d.token(courier, 0), d.token(customer, 0)
			d.do(d.backend, "PUT /v1/me/courier", "", courier)
			d.do(d.riders[i], "PUT /v1/me/consents/courier", `{"notice_version":"1"}`)
			d.do(d.riders[i], "PUT /v1/me/courier/shift", "")
			var share api.Share
			err := json.Unmarshal(d.do(d.backend, "POST /v1/shares", jsonText(offerOf(courier, customer))), &share)
			d.shares[i] = "/v1/shares/" + share.ID
			return err
		})
	}
	require.NoError(b, hiring.Wait())
	return d
}

func (d *depot) token(subject string, roles authz.Roles) string {
	token, err := authz.Issue(d.node.Config.Auth.LocalSecret, authz.Grant{Subject: subject, Roles: roles, Lifetime: time.Hour}, time.Now())
	require.NoError(d.b, err)
	return token
}

// do calls the handler with no socket between.
func (d *depot) do(token, call, body string, actingFor ...string) []byte {
	method, path, _ := strings.Cut(call, " ")
	request, _ := http.NewRequest(method, path, strings.NewReader(body))
	request.Header["Authorization"], request.Header[api.HeaderSubject] = []string{"Bearer " + token}, actingFor
	reply := httptest.NewRecorder()
	if d.node.Handler.ServeHTTP(reply, request); reply.Code/100 != 2 {
		d.b.Errorf("%s: %s", call, reply.Body)
	}
	return reply.Body.Bytes()
}

func jsonText(v object) string {
	text, _ := json.Marshal(v)
	return string(text)
}

// BenchmarkCourierRoutes has 10,000 couriers in a city, of sigma 8 km.
func BenchmarkCourierRoutes(b *testing.B) {
	const size = 10_000
	var elapsed atomic.Int64
	start, random := time.Now(), rand.New(rand.NewPCG(1, 1))
	d := newDepot(b, size, func() time.Time { return start.Add(time.Duration(elapsed.Load())) })
	elapsed.Add(int64(time.Second))
	fixes := make([]string, size)
	for i := range fixes {
		fixes[i] = jsonText(apptest.At(around(random, berlin, 8000)))
		d.do(d.riders[i], "PUT /v1/me/courier/position", fixes[i])
		d.do(d.customers[i], "GET /v1/shares", "") // its token is then verified
	}
	run := func(name string, call func(i int)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				call(i % size)
			}
		})
	}
	run("position", func(i int) { d.do(d.riders[i], "PUT /v1/me/courier/position", fixes[i]) })
	run("nearby", func(i int) { d.do(d.customers[i], "POST /v1/couriers/nearby", fixes[i]) })
	run("dispatch", func(i int) { d.do(d.backend, "POST /v1/couriers/dispatch", fixes[i]) })
	run("standing", func(i int) { d.do(d.riders[i], "GET /v1/me/courier", "") })
	run("poll", func(i int) { d.do(d.customers[i], "GET "+d.shares[i], "") })
	run("list shares", func(i int) { d.do(d.customers[i], "GET /v1/shares", "") })
	run("ticket", func(i int) { d.do(d.customers[i], "POST "+d.shares[i]+"/ticket", "") })
	run("grant and revoke", func(i int) {
		var share api.Share
		require.NoError(b, json.Unmarshal(d.do(d.backend, "POST /v1/shares", jsonText(offerOf(fmt.Sprint("rider-", i), fmt.Sprint("guest-", i)))), &share))
		d.do(d.backend, "DELETE /v1/shares/"+share.ID, "")
	})
	run("end and start shift", func(i int) {
		d.do(d.riders[i], "DELETE /v1/me/courier/shift", "")
		d.do(d.riders[i], "PUT /v1/me/courier/shift", "")
	})
	run("enrol and unenrol", func(int) {
		d.do(d.backend, "PUT /v1/me/courier", "", "temp")
		d.do(d.backend, "DELETE /v1/me/courier", "", "temp")
	})
}

// BenchmarkShakeRoutes has 1,000 people who shake at once in a city, of sigma 8 km.
func BenchmarkShakeRoutes(b *testing.B) {
	const size = 1000
	var elapsed atomic.Int64
	start, random := time.Now(), rand.New(rand.NewPCG(1, 1))
	d := newDepot(b, size, func() time.Time { return start.Add(time.Duration(elapsed.Load())) })
	fixes := make([]string, size)
	var receipt api.ShakeReceipt
	for i := range fixes {
		fixes[i] = jsonText(apptest.At(around(random, berlin, 8000)))
		d.do(d.customers[i], "PUT /v1/me/consents/shake", `{"notice_version":"1"}`)
		require.NoError(b, json.Unmarshal(d.do(d.customers[i], "POST /v1/shakes", fixes[i]), &receipt))
	}
	b.Run("shake", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			d.do(d.customers[i%size], "POST /v1/shakes", fixes[i%size])
		}
	})
	elapsed.Add(receipt.ReadyInMs * int64(time.Millisecond))
	b.Run("matches", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			d.do(d.customers[i%size], "GET /v1/shakes/"+receipt.ID, "")
		}
	})
}

// BenchmarkShareStreams keeps 5,000 streams open over loopback. In each iteration,
// which lasts a second, every courier sends one fix over HTTP. A delay runs from
// when the fix was due to be sent until its customer has parsed the event. The
// clients share the process, and its cores, with the server.
func BenchmarkShareStreams(b *testing.B) {
	const size, senders, mostRounds = 5000, 32, 40
	d := newDepot(b, size, time.Now)
	listener, err := httpapi.Listen(d.node.Config.Server)
	require.NoError(b, err)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = d.node.Serve(ctx, listener) })
	defer running.Wait()
	defer stop()
	server := &apptest.Server{Nodes: []*apptest.Node{{URL: listener.URL()}}}

	// Each fix carries its round as its accuracy.
	var began atomic.Pointer[time.Time]
	due := func(round, i int) time.Time {
		return began.Load().Add(time.Duration(round-1)*time.Second + time.Duration(i)*time.Second/size)
	}
	delays, reached := make([][]time.Duration, size), make([]atomic.Int64, size)
	for i := range size {
		stream := follow(b, server, &apptest.Client{Token: d.customers[i]}, d.shares[i]+"/events")
		running.Go(func() {
			for name, data, more := stream.frame(); more; name, data, more = stream.frame() {
				var p api.CourierPosition
				if name != "position" || json.Unmarshal([]byte(data), &p) != nil {
					continue
				}
				// A fix that a newer one replaced counts as arriving with that one.
				for round := len(delays[i]) + 1; round <= int(p.AccuracyM); round++ {
					delays[i] = append(delays[i], time.Since(due(round, i)))
				}
				reached[i].Store(int64(p.AccuracyM))
			}
		})
	}

	rounds := 0
	began.Store(new(time.Now()))
	for b.Loop() {
		rounds++
		require.LessOrEqual(b, rounds, mostRounds, "use a shorter -benchtime")
		var sending errgroup.Group
		for sender := range senders {
			sending.Go(func() error {
				for i := sender; i < size; i += senders {
					time.Sleep(time.Until(due(rounds, i)))
					fix := fixWith(berlin.Offset(geo.Meters(3*i), geo.Meters(8*rounds)), "accuracy_m", rounds)
					request, _ := http.NewRequest(http.MethodPut, listener.URL()+"/v1/me/courier/position", strings.NewReader(jsonText(fix)))
					request.Header.Set("Authorization", "Bearer "+d.riders[i])
					response, err := apptest.HTTP.Do(request)
					if err != nil {
						return err
					}
					_, _ = io.Copy(io.Discard, response.Body)
					if response.Body.Close(); response.StatusCode != http.StatusOK {
						return fmt.Errorf("a fix was answered with %s", response.Status)
					}
				}
				return nil
			})
		}
		require.NoError(b, sending.Wait())
	}
	for i := range reached {
		if arrived := func() bool { return reached[i].Load() == int64(rounds) }; !arrived() {
			require.Eventually(b, arrived, 10*time.Second, time.Millisecond)
		}
	}
	apptest.HTTP.CloseIdleConnections()
	stop()
	running.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(delays...)))
	for name, at := range map[string]int{"p50-ms": len(all) / 2, "p99-ms": len(all) * 99 / 100, "max-ms": len(all) - 1} {
		b.ReportMetric(all[at].Seconds()*1000, name)
	}
}
