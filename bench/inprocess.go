//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"nearby/internal/app"
	"nearby/internal/config"
	"nearby/internal/httpapi"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
)

// cores runs a node inside this process, where no load generator takes a core from it.
func (b *bench) cores() {
	n := b.newNode(gaussian(b.scaled(1_000_000), citySigma), hs256)
	c := must(config.Load(benchConfig, func(c *config.Config) {
		c.DataDir, c.Secret, c.Auth.LocalSecret, c.Server.Listen = n.dataDir, secret, secret, "127.0.0.1:0"
	}))
	ctx, stop := context.WithCancel(context.Background())
	node, listener := must(app.Open(ctx, c, slog.New(slog.DiscardHandler), time.Now)), must(httpapi.Listen(c.Server))
	var serving sync.WaitGroup
	serving.Go(func() { check(node.Serve(ctx, listener)) })
	b.later(func() { stop(); serving.Wait(); check(node.Close()) })
	n.addr, n.pid = listener.Addr().String(), os.Getpid()
	n.arrive()

	mix, searches, monitor := parse(n.mix()), parse(n.each("POST /v1/nearby", searchBody)), node.People.Monitor
	var rates, speedups, extras []float64
	// Memory that is touched for the first time is slow, so the heap must have stopped growing.
	defer debug.SetGCPercent(debug.SetGCPercent(20))
	for range 3 {
		b.drive(node.Handler, mix, serverCore, loadCore)
	}
	for range 2*b.Rounds - 1 {
		one, two := b.drive(node.Handler, mix, serverCore), b.drive(node.Handler, mix, serverCore, loadCore)
		rates = append(rates, one.perSecond)
		watched := b.drive(node.Handler, searches, serverCore)
		node.People.Monitor = deaf{monitor}
		unwatched := b.drive(node.Handler, searches, serverCore)
		node.People.Monitor = monitor
		speedups, extras = append(speedups, two.perSecond/one.perSecond), append(extras, float64(watched.cpu)/float64(unwatched.cpu)-1)
	}
	itself := func(f float64) float64 { return f }
	note("In process, the mix ran %.0f times a second on one core.", median(rates, itself))
	b.atLeast("Two cores against one, on the mix", median(speedups, itself), 1.7)
	b.atMost("What abuse monitoring adds to a search, in process", median(extras, itself), 0.1)
}

// deaf is a monitor that hears of no search.
type deaf struct{ people.Monitor }

func (deaf) Searched(person.ID, privacy.Cloaked, []presence.Hit, time.Time) {}

type parsed struct {
	*http.Request
	body []byte
}

func parse(requests [][]byte) []parsed {
	all := make([]parsed, len(requests))
	for i, raw := range requests {
		r := must(http.ReadRequest(bufio.NewReaderSize(bytes.NewReader(raw), len(raw))))
		all[i] = parsed{r, must(io.ReadAll(r.Body))}
	}
	return all
}

// drive calls the handler from one goroutine for each core.
func (b *bench) drive(handler http.Handler, requests []parsed, cores ...int) result {
	self := []int{os.Getpid()}
	pin(self[0], cores...)
	defer pin(self[0], serverCore, loadCore)
	var wg sync.WaitGroup
	var count atomic.Int64
	start, cpu := time.Now(), cpuTime(self)
	for range cores {
		wg.Go(func() {
			body, reply := new(bytes.Reader), &discard{header: http.Header{}}
			closer := io.NopCloser(body)
			for time.Since(start) < b.Round {
				// Dealing in runs keeps the order, and the reading of requests, the same for any number of cores.
				const run = 256
				first := int(count.Add(run)) - run
				for i := range run {
					r := requests[(first+i)%len(requests)]
					body.Reset(r.body)
					r.Body = closer
					handler.ServeHTTP(reply, r.Request)
				}
			}
		})
	}
	wg.Wait()
	return result{cpu: (cpuTime(self) - cpu) / time.Duration(count.Load()), perSecond: float64(count.Load()) / time.Since(start).Seconds()}
}

type discard struct{ header http.Header }

func (d *discard) Header() http.Header       { return d.header }
func (*discard) Write(p []byte) (int, error) { return len(p), nil }
func (*discard) WriteHeader(status int) {
	if status != http.StatusOK {
		panic(fmt.Errorf("a request in process got status %d", status))
	}
}
