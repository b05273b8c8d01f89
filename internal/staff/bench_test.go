package staff_test

import (
	"encoding/binary"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"nearby/internal/abuse"
	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/staff"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
)

const benchPeople, benchCases, benchDays = 1_000_000, 50_000, 40

func benchID(i int) (id person.ID) {
	binary.BigEndian.PutUint32(id[:], uint32(i+1))
	return id
}

func fill(b *testing.B, s *apptest.Server, admin authz.Caller) {
	ctx, node, now := b.Context(), s.Nodes[0], s.Clock.Now()
	log := auditlog.New(node.DB, node.Keys)
	const batch = 5000
	for from := 0; from < benchPeople; from += batch {
		require.NoError(b, node.DB.Update(ctx, func(w store.Writer) (err error) {
			for i := from; i < from+batch && err == nil; i++ {
				c := roster.Change{ID: benchID(i), At: now, After: roster.Record{
					Identity: person.Identity{Issuer: authz.LocalIssuer, Subject: strconv.Itoa(i)},
					Consents: map[consent.Purpose]consent.Grant{consent.Nearby: {Version: "1", Number: 1, At: now}},
				}}
				if err = c.Save(w); err == nil && i%10 == 0 {
					err = log.Append(w, admin, auditlog.Deed{Action: auditlog.ReadPerson, Person: c.ID}, now)
				}
			}
			return err
		}))
	}
	var raising errgroup.Group
	raising.SetLimit(500)
	for i := range benchCases {
		raising.Go(func() error {
			return node.Safety.Raise(ctx, abuse.Signal{Person: benchID(i * (benchPeople / benchCases)), Kind: abuse.Probing, At: now})
		})
	}
	require.NoError(b, raising.Wait())
	for day := range benchDays {
		for i := range batch {
			node.Stats.Active(benchID(day*batch/2+i), now.Add(time.Duration(-day)*24*time.Hour))
		}
	}
	require.NoError(b, node.Stats.Flush(ctx))
	require.NoError(b, node.Stats.CloseDays(ctx, now, benchDays))
}

// BenchmarkPages times the use cases behind the console's pages, audit write
// included, with a million people, 50,000 cases and 100,000 audit entries.
func BenchmarkPages(b *testing.B) {
	s := apptest.Start(b)
	ctx, use, id := b.Context(), s.Nodes[0].Staff, benchID(0)
	admin, err := s.Nodes[0].Verifier.Verify(ctx, s.Role(authz.Admin).Token, s.Clock.Now())
	require.NoError(b, err)
	fill(b, s, admin)
	for name, call := range map[string]func() (any, error){
		"overview": func() (any, error) { return use.Overview(ctx, admin, 90) },
		"queue":    func() (any, error) { return use.Queue(ctx, admin, staff.QueueFilter{}, store.Page{}) },
		"signals":  func() (any, error) { return use.Signals(ctx, admin, "", store.Page{}) },
		"case":     func() (any, error) { return use.Case(ctx, admin, benchCases/2, store.Page{}) },
		"lookup":   func() (any, error) { return use.LookUp(ctx, admin, id.String(), "") },
		"timeline": func() (any, error) { return use.Timeline(ctx, admin, id, store.Page{}) },
		"consents": func() (any, error) { return use.Consents(ctx, admin, id, time.Time{}) },
		"notices":  func() (any, error) { return use.Notices(ctx, admin) },
		"audit":    func() (any, error) { return use.AuditLog(ctx, admin, auditlog.Filter{}, store.Page{}) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := call()
				require.NoError(b, err)
			}
		})
	}
}
