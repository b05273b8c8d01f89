package backup_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/backup"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
)

var makeFixture = flag.Bool("make-fixture", false, "write the fixture of the current format; never for a format that has been released")

// Each folder in testdata holds a store of one format, a backup of it, and what
// the API answered from it at fixtureTime.
const (
	fixtureStore   = "nearby.db.gz"
	fixtureBackup  = "nearby.backup"
	fixtureAnswers = "answers.json"
)

var fixtureTime = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func startAtFixtureTime(t *testing.T) site {
	s := start(t, func(c *config.Config) { c.Secret = "the secret of the fixtures, which protects nobody" })
	s.Stop()
	require.NoError(t, os.RemoveAll(s.Config.DataDir))
	s.Clock.Advance(fixtureTime.Sub(s.Clock.Now()))
	return s
}

func TestEveryFormatOpensWhole(t *testing.T) {
	if *makeFixture {
		writeFixture(t, fmt.Sprintf("testdata/format-%d", store.FormatVersion))
	}
	for format := 1; format <= store.FormatVersion; format++ {
		folder := fmt.Sprintf("testdata/format-%d", format)
		text, err := os.ReadFile(filepath.Join(folder, fixtureAnswers))
		require.NoError(t, err)
		var want any
		require.NoError(t, json.Unmarshal(text, &want))
		assertHolds(t, folder, want, answers(openFixture(t, folder)))

		s := openFixture(t, folder)
		report := s.restore(filepath.Join(folder, fixtureBackup))
		assert.Equal(t, backup.Report{TakenAt: fixtureTime, Found: backup.Later}, report)
		assertHolds(t, folder+" restored", want, answers(s))
	}
}

// assertHolds lets a later build add fields to its answers, and nothing else.
func assertHolds(t *testing.T, path string, want, got any) {
	t.Helper()
	switch want := want.(type) {
	case object:
		fields, _ := got.(object)
		for name := range want {
			assertHolds(t, path+"/"+name, want[name], fields[name])
		}
	case []any:
		if items, _ := got.([]any); assert.Len(t, items, len(want), path) {
			for i := range want {
				assertHolds(t, fmt.Sprint(path, "/", i), want[i], items[i])
			}
		}
	default:
		assert.Equal(t, want, got, path)
	}
}

func openFixture(t *testing.T, folder string) site {
	packed, err := os.ReadFile(filepath.Join(folder, fixtureStore))
	require.NoError(t, err)
	s := startAtFixtureTime(t)
	require.NoError(t, os.Mkdir(s.Config.DataDir, 0o700))
	s.overwrite(unzip(t, packed))
	s.Restart()
	return s
}

var fixturePeople = []string{"plain", "wide", "hidden", "withdrawn", "erased", "suspended", "quiet", "courier"}

// answers reads every kind of record. Exports show ids and cloaked points.
func answers(s site) object {
	all := object{}
	ask := func(name string, c *apptest.Client, call string, body any) {
		all[name] = apptest.Decode[object](c.Do(call, body))
	}
	for _, call := range []string{"GET /v1/admin/audit", "GET /v1/admin/cases", "GET /v1/admin/signals", "GET /v1/admin/notices", "GET /v1/places"} {
		ask(call, s.admin, call, nil)
	}
	all["webhooks"] = float64(s.webhooksWaiting())
	all["audit is intact"] = apptest.Decode[object](s.admin.Do("POST /v1/admin/audit/verify", object{}))["intact"]
	ask("places", s.admin, "POST /v1/places/shops/list", object{})
	for _, name := range fixturePeople {
		c := s.Person(name)
		c.Do("PUT /v1/me/position", apptest.At(berlin))
		c.Do("PUT /v1/me/courier/position", apptest.At(berlin))
		ask("export of "+name, c, "GET /v1/me/export", nil)
		ask("timeline of "+name, s.admin, "GET /v1/admin/people/"+c.ID+"/timeline", nil)
	}
	ask("search", s.Person("plain"), "POST /v1/nearby", nil)
	return all
}

func fill(s site) {
	people := map[string]*apptest.Client{"courier": s.courier("courier")}
	for _, name := range fixturePeople[:len(fixturePeople)-1] {
		people[name] = s.Join(name, berlin)
	}
	plain := people["plain"].Consent("shake")
	people["wide"].Do("PATCH /v1/me", object{"precision": "wide", "tags": []string{"chess"}, "card": object{"nickname": "Wren"}}).OK()
	people["hidden"].Do("PATCH /v1/me", object{"hidden": true, "paused_until": fixtureTime.Add(time.Hour)}).OK()
	for range 4 {
		s.Clock.Advance(time.Second)
		people["quiet"].Do("PUT /v1/me/position", object{"lat": 52.52, "lon": 13.405, "mocked": true}).OK()
		s.RunJobs()
	}
	for _, far := range []geo.Point{geo.Wrap(40, -74), geo.Wrap(35, 139), geo.Wrap(-33, 151), berlin} {
		for range 2 {
			s.Clock.Advance(10 * time.Second)
			people["suspended"].Move(far)
		}
	}
	plain.Do("PUT /v1/me/blocks/"+people["suspended"].ID, nil).OK()
	plain.Do("POST /v1/me/reports", object{"id": people["suspended"].ID, "reason": "spam", "text": "Sends adverts."}).OK()
	s.RunJobs()
	s.Clock.Advance(25 * time.Hour)
	s.RunJobs()

	plain.Do("POST /v1/me/reports", object{"id": people["hidden"].ID, "reason": "other"}).OK()
	people["withdrawn"].Do("DELETE /v1/me/consents/nearby", nil).OK()
	people["erased"].Do("DELETE /v1/me", nil).OK()
	s.admin.Do("PUT /v1/admin/people/"+people["suspended"].ID+"/suspension", object{"reason": "Adverts."}).OK()
	s.admin.Do("PUT /v1/admin/people/"+people["quiet"].ID+"/hiding", object{"reason": "Under review.", "until": fixtureTime.Add(time.Hour)}).OK()
	s.admin.Do("POST /v1/admin/notices", object{"purpose": "shake", "version": "2", "text": "New terms.", "reconsent": true}).OK()
	s.share("plain")
	s.backend.Do("DELETE "+s.share("wide"), nil).OK()
	shop := object{"lat": 52.52, "lon": 13.405, "name": "Café 咖啡", "delivery_radius_m": 1500, "attributes": object{"open": true, "rating": 4.5, "kind": "cafe"}}
	s.admin.Do("PUT /v1/places/shops/a%40b", shop).OK()
	unfinished := apptest.Decode[api.PlaceImport](s.admin.Do("POST /v1/imports", object{"collection": "shops"}))
	s.admin.Do("POST /v1/imports/"+unfinished.ID+"/batch", object{"places": []object{{"id": "staged", "lat": 1, "lon": 2}}}).OK()
}

func writeFixture(t *testing.T, folder string) {
	s := startAtFixtureTime(t)
	s.Clock.Advance(-25*time.Hour - 10*time.Minute)
	s.Restart()
	fill(s)
	s.Clock.Advance(fixtureTime.Sub(s.Clock.Now()))
	require.NoError(t, s.Nodes[0].DB.Compact(t.Context()))
	require.NoError(t, s.Nodes[0].DB.View(t.Context(), func(r store.Reader) error {
		tables, err := r.Tables()
		t.Log("tables:", tables)
		return err
	}))
	s.Stop()

	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err := zip.Write(s.read())
	require.NoError(t, err)
	require.NoError(t, zip.Close())
	saved, err := os.ReadFile(s.backUp())
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(folder, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(folder, fixtureStore), packed.Bytes(), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(folder, fixtureBackup), saved, 0o644))
	text, err := json.Marshal(answers(openFixture(t, folder)))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, fixtureAnswers), text, 0o644))
}
