package places_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
)

// stage returns the path of an import of 40 places, in more batches than one call commits.
func stage(c *apptest.Client) string {
	path := "/v1/imports/" + apptest.Decode[api.PlaceImport](c.Do("POST /v1/imports", object{"collection": "shops"})).ID
	for batch := range slices.Chunk(many(40), 2) {
		c.Do("POST "+path+"/batch", object{"places": batch}).OK()
	}
	return path
}

func requireNoImportsLeft(t *testing.T, s *apptest.Server) {
	s.Clock.Advance(2 * time.Hour)
	s.RunJobs()
	require.NoError(t, s.Nodes[0].DB.View(t.Context(), func(r store.Reader) error {
		tables, err := r.Tables()
		assert.NotSubset(t, tables, []store.Name{"place_imports"})
		assert.NotSubset(t, tables, []store.Name{"place_import_batches"})
		return err
	}))
}

func TestACommittedImportIsFinishedWhoeverDies(t *testing.T) {
	for name, carryOn := range map[string]func(*apptest.Server){"importer": (*apptest.Server).RunJobs, "server": (*apptest.Server).Restart} {
		t.Run(name, func(t *testing.T) {
			apptest.Each(t, func(t *testing.T, s *apptest.Server) {
				backend := s.Role(authz.Service)
				load(backend, "shops", place("0", 1, 1, nil), place("old", 1, 1, nil))
				path := stage(backend)
				carryOn(s)
				assert.Equal(t, 2, count(backend, "shops"))

				require.Positive(t, apptest.Decode[api.ImportProgress](backend.Do("POST "+path+"/commit", nil)).PendingBatches)
				backend.Do("DELETE "+path, nil).Refused(409, "import_committed")
				backend.Do("POST "+path+"/batch", object{"places": many(1)}).Refused(409, "import_committed")
				carryOn(s)
				assert.Equal(t, 41, count(backend, "shops"))
				assert.Equal(t, []string{"old"}, ids(search(backend, "shops", object{"from": "old", "radius_m": 1})))
				assert.Zero(t, apptest.Decode[api.ImportProgress](backend.Do("POST "+path+"/commit", nil)).PendingBatches)
				requireNoImportsLeft(t, s)
			})
		})
	}
}

func TestAnImportThatIsNotCommittedLeavesNothing(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		backend := s.Role(authz.Service)
		aborted, forgotten := stage(backend), stage(backend)
		backend.Do("DELETE "+aborted, nil).OK()
		backend.Do("POST "+aborted+"/commit", nil).Refused(404, "no_such_import")
		s.Clock.Advance(61 * time.Minute)
		s.RunJobs()
		backend.Do("POST "+forgotten+"/commit", nil).Refused(404, "no_such_import")
		requireNoImportsLeft(t, s)
		backend.Do("GET /v1/places/shops", nil).Refused(404, "no_such_collection")
	})
}
