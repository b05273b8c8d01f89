//go:build unix

package console_test

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
)

var onRecord = flag.Int("people", 10_000, "how many people BenchmarkPages puts on record")

// BenchmarkPages loads each page over loopback as an administrator, with its
// audit entries. It reports the slowest load as well as the mean.
func BenchmarkPages(b *testing.B) {
	s := apptest.Start(b)
	ids := seed(b, s, *onRecord)
	c, who := signedIn(b, s, authz.Admin), "/people/"+ids[0].String()
	require.Contains(b, strings.ReplaceAll(c.get("/").text(), ",", ""), fmt.Sprint("On record ", len(ids)))
	for _, page := range []struct {
		name, path string
		form       []string
	}{
		{"overview", "/", nil}, {"overview of 90 days", "/?days=90", nil},
		{"queue", "/cases", nil}, {"case", "/cases/1", nil}, {"signals", "/signals", nil}, {"signals of a kind", "/signals?kind=probing", nil},
		{"people", "/people", nil}, {"look-up", "/people", []string{"who", "nobody"}}, {"person", who, nil}, {"consents", who + "/consents", nil},
		{"withdraw", who + "/withdraw/nearby", nil}, {"erase", who + "/erase", nil}, {"export", who + "/export", []string{}},
		{"why", "/why", []string{"viewer", "person-1", "target", "person-2"}},
		{"notices", "/notices", nil}, {"draft", "/notices/nearby/new", nil}, {"ledger", "/ledger", nil},
		{"audit", "/audit", nil}, {"audit of a person", "/audit?person=" + ids[0].String(), nil}, {"verify", "/audit/verify", nil},
		{"operations", "/operations", nil},
	} {
		b.Run(page.name, func(b *testing.B) {
			c.tb = b
			var slowest time.Duration
			before := cpuTime(b)
			for b.Loop() {
				var r reply
				start := time.Now()
				if page.form == nil {
					r = c.get(page.path)
				} else {
					r = c.post(page.path, page.form...)
				}
				slowest = max(slowest, time.Since(start))
				require.Equal(b, http.StatusOK, r.status)
			}
			b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
			b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
		})
	}
}

// cpuTime covers both the client and the server. Other work on the machine does not add to it.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// seed records people who joined over 90 days, of whom a thirtieth were active on
// each of those days, and one in a hundred has an open case.
func seed(b *testing.B, s *apptest.Server, count int) []person.ID {
	const days = 90
	ctx, node, now := b.Context(), s.Nodes[0], s.Clock.Now().UTC()
	who, ids := make(map[person.ID]person.Identity, count), make([]person.ID, count)
	for i := range ids {
		identity := person.Identity{Issuer: authz.LocalIssuer, Subject: fmt.Sprint("person-", i)}
		ids[i] = node.Keys.PersonID(identity)
		who[ids[i]] = identity
	}
	// In key order this is many times quicker than a request each.
	slices.SortFunc(ids, person.ID.Compare)
	for batch := range slices.Chunk(ids, 20_000) {
		require.NoError(b, node.DB.Update(ctx, func(w store.Writer) error {
			for i, id := range batch {
				at := now.AddDate(0, 0, -i%days)
				c := roster.Change{ID: id, At: at, By: consent.Act{Actor: consent.ByPerson, Source: "api"}}
				c.After = roster.Record{Identity: who[id], CreatedAt: at, Consents: map[consent.Purpose]consent.Grant{consent.Nearby: {Version: "1", Number: 1, At: at}}}
				if err := c.Save(w); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	for day := range days {
		for _, id := range ids[day%30*(count/30):][:count/30] {
			node.Stats.Active(id, now.AddDate(0, 0, day+1-days))
		}
		require.NoError(b, node.Stats.Flush(ctx))
	}
	require.NoError(b, node.Stats.CloseDays(ctx, now, days))

	var raising errgroup.Group
	raising.SetLimit(256)
	for i := range count / 100 {
		signal := abuse.Signal{Person: ids[i*100], Kind: abuse.Kinds[i%len(abuse.Kinds)], At: now.AddDate(0, 0, -i%days), Evidence: strings.Repeat("Some evidence. ", 10)}
		raising.Go(func() error { return node.Safety.Raise(ctx, signal) })
	}
	require.NoError(b, raising.Wait())
	return ids
}
