package backup_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/app"
	"nearby/internal/consent"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// crowd gives the site n more people, who have all consented.
func (s site) crowd(n int) {
	node := s.Nodes[0]
	changes := make([]*roster.Change, n)
	for i := range changes {
		who, now := person.Identity{Issuer: "local", Subject: fmt.Sprint("crowd-", i)}, s.Clock.Now()
		changes[i] = &roster.Change{
			ID: node.Keys.PersonID(who), At: now, By: consent.Act{Actor: consent.ByPerson, Source: "api"},
			After: roster.Record{Identity: who, CreatedAt: now, Consents: map[consent.Purpose]consent.Grant{consent.Nearby: {Version: "1", Number: 1, At: now}}},
		}
	}
	slices.SortFunc(changes, func(a, b *roster.Change) int { return slices.Compare(a.ID[:], b.ID[:]) })
	for batch := range slices.Chunk(changes, 5000) {
		require.NoError(s.t, node.DB.Update(s.t.Context(), func(w store.Writer) (err error) {
			for i := 0; i < len(batch) && err == nil; i++ {
				err = batch[i].Save(w)
			}
			return err
		}))
	}
}

func BenchmarkRestore(b *testing.B) {
	s := start(b)
	s.crowd(100_000)
	file := s.backUp()
	s.Stop()
	for _, kind := range []string{"later", "empty"} {
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				c := s.Config
				if kind == "empty" {
					c.DataDir = b.TempDir()
				}
				_, err := app.Restore(b.Context(), c, file, time.Now)
				require.NoError(b, err)
			}
		})
	}
}
