package backup_test

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/app"
	"nearby/internal/backup"
	"nearby/internal/config"
	"nearby/internal/consent"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
)

func TestLaterProtectionsAreKept(t *testing.T) {
	s := start(t)
	people := map[string]*apptest.Client{}
	for _, name := range []string{"witness", "stays", "withdraws", "erases-needle", "rejoins", "blocks", "hides", "pauses", "widens", "suspended", "quiet"} {
		people[name] = s.Join(name, berlin)
	}
	witness, stays, customer := people["witness"], people["stays"], s.Person("customer")
	stays.Consent("shake").Do("PATCH /v1/me", object{"card": object{"phone": "card-needle"}, "tags": []string{"tag-needle"}}).OK()
	people["rejoins"].Do("PUT /v1/me/blocks/"+witness.ID, nil).OK()
	people["erases-needle"].Do("POST /v1/me/reports", object{"id": stays.ID, "reason": "spam", "text": "report-needle"}).OK()
	s.courier("courier")
	revoked, _ := s.share("customer"), s.share("customer")
	s.admin.Do("PUT /v1/places/shops/old", apptest.At(berlin)).OK()
	file := s.backUp()

	people["withdraws"].Do("DELETE /v1/me/consents/nearby", nil).OK()
	people["erases-needle"].Do("DELETE /v1/me", nil).OK()
	people["rejoins"].Do("DELETE /v1/me", nil).OK()
	people["rejoins"].Consent("nearby")
	people["blocks"].Do("PUT /v1/me/blocks/"+witness.ID, nil).OK()
	people["hides"].Do("PATCH /v1/me", object{"hidden": true}).OK()
	people["pauses"].Do("PATCH /v1/me", object{"paused_until": s.Clock.Now().Add(time.Hour)}).OK()
	people["widens"].Do("PATCH /v1/me", object{"precision": "wide"}).OK()
	stays.Do("PATCH /v1/me", object{"card": nil, "tags": []string{}}).OK()
	s.admin.Do("PUT /v1/admin/people/"+people["suspended"].ID+"/suspension", object{"reason": "stalking"}).OK()
	s.admin.Do("PUT /v1/admin/people/"+people["quiet"].ID+"/hiding", object{"reason": "spam"}).OK()
	s.admin.Do("POST /v1/admin/notices", object{"purpose": "shake", "version": "2", "text": "New terms.", "reconsent": true}).OK()
	s.backend.Do("DELETE "+revoked, nil).OK()
	newcomer := s.Join("newcomer", berlin)
	newcomer.Do("PUT /v1/me/blocks/"+witness.ID, nil).OK()
	s.admin.Do("DELETE /v1/places/shops/old", nil).OK()
	s.admin.Do("PUT /v1/places/shops/new", apptest.At(berlin)).OK()
	waiting := s.webhooksWaiting()

	report := s.restore(file)
	assert.Equal(t, backup.Report{TakenAt: report.TakenAt, Found: backup.Later, Erased: 2, Withdrawn: 1, AskedAgain: 2}, report)
	s.admin.Do("GET /v1/places/shops/old", nil).OK()
	assert.Equal(t, http.StatusNotFound, s.admin.Do("GET /v1/places/shops/new", nil).Status)
	for _, c := range people {
		c.Do("PUT /v1/me/position", apptest.At(berlin))
	}
	assert.ElementsMatch(t, []string{stays.ID, people["widens"].ID}, witness.Sees(nil))
	assert.Equal(t, api.Precision("wide"), me(people["widens"]).Precision)
	assert.False(t, me(stays).Consents["shake"].Granted)
	assert.Empty(t, blocks(people["rejoins"]))
	assert.Equal(t, []string{witness.ID}, blocks(newcomer))
	assert.False(t, granted(newcomer))
	assert.Equal(t, 1, shares(customer))
	assert.False(t, s.holds("needle"))
	assert.True(t, s.holds("newcomer"), "the search of the folder can find a subject")

	assert.Equal(t, waiting+2, s.webhooksWaiting(), "the app hears only of the consents that the restore ended")
	assert.Contains(t, string(people["withdraws"].Do("GET /v1/me/export", nil).Body), `"action":"withdrawn"`)
	assert.Contains(t, string(newcomer.Do("GET /v1/me/export", nil).Body), `"source":"restore"`)
	assert.Contains(t, string(s.admin.Do("GET /v1/admin/audit", nil).Body), "person.suspend")
	assert.Contains(t, string(s.admin.Do("POST /v1/admin/audit/verify", object{}).Body), `"intact":true`)

	again := s.restore(file)
	assert.Equal(t, backup.Later, again.Found)
	assert.Zero(t, again.AskedAgain+again.Protected)
}

func TestOwnProtectionsReturnButStaffMeasuresStayLifted(t *testing.T) {
	s := start(t)
	person, other := s.Join("person", berlin), s.Join("other", berlin)
	suspension := " /v1/admin/people/" + other.ID + "/suspension"
	person.Do("PATCH /v1/me", object{"hidden": true, "precision": "wide"}).OK()
	person.Do("PUT /v1/me/blocks/"+other.ID, nil).OK()
	s.admin.Do("PUT"+suspension, object{"reason": "spam"}).OK()
	hiding := " /v1/admin/people/" + other.ID + "/hiding"
	s.admin.Do("PUT"+hiding, object{"reason": "spam"}).OK()
	file := s.backUp()
	person.Do("PATCH /v1/me", object{"hidden": false, "precision": "standard"}).OK()
	person.Do("DELETE /v1/me/blocks/"+other.ID, nil).OK()
	s.admin.Do("DELETE"+suspension, nil).OK()
	s.admin.Do("DELETE"+hiding, nil).OK()

	assert.Equal(t, 1, s.restore(file).Protected)
	assert.True(t, me(person).Hidden)
	assert.Equal(t, api.Precision("wide"), me(person).Precision)
	assert.Equal(t, []string{other.ID}, blocks(person))
	assert.False(t, me(other).Suspended)
	other.Move(berlin)
	assert.Equal(t, []string{other.ID}, s.Join("witness", berlin).Sees(nil))
	assert.True(t, granted(person))
}

func TestErasuresOutlastRepeatedRestores(t *testing.T) {
	s := start(t)
	empty := s.backUp()
	s.Clock.Advance(time.Minute)
	own, byStaff, rejoins := s.Join("own-needle", berlin), s.Join("staff-needle", berlin), s.Join("rejoins", berlin)
	file := s.backUp()
	s.Stop()
	require.NoError(t, os.RemoveAll(s.Config.DataDir))
	s.restore(file)
	s.Clock.Advance(time.Minute)
	own.Do("DELETE /v1/me", nil).OK()
	s.admin.Do("DELETE /v1/admin/people/"+byStaff.ID, nil).OK()
	rejoins.Do("DELETE /v1/me", nil).OK()
	s.Clock.Advance(time.Minute)
	rejoins.Do("PATCH /v1/me", object{"tags": []string{"chess"}}).OK()
	s.Clock.Advance(time.Minute)
	rejoined := s.backUp()
	s.Clock.Advance(time.Minute)

	assert.Equal(t, 3, s.restore(file).Erased)
	assert.False(t, s.holds("needle"))
	assert.Zero(t, s.restore(rejoined).Erased)
	assert.Equal(t, api.Tags{"chess"}, me(rejoins).Tags)
	s.restore(empty)
	assert.Equal(t, 3, s.restore(file).Erased)
	assert.False(t, s.holds("needle"))

	db, history := s.Nodes[0].DB, func() string { return string(own.Do("GET /v1/me/export", nil).Body) }
	assert.Contains(t, history(), `"action":"erased"`)
	assert.Contains(t, string(s.admin.Do("GET /v1/admin/people/"+own.ID+"/consents", nil).OK().Body), `"action":"erased"`)
	require.NoError(t, consent.Prune(t.Context(), db, s.Clock.Now().Add(time.Second)))
	assert.NotContains(t, history(), `"action"`)
}

func TestEveryBatchOfACrowdIsMerged(t *testing.T) {
	const n = 2100
	s := start(t)
	s.crowd(n)
	file := s.backUp()
	assert.Zero(t, s.restore(file).AskedAgain)
	s.Stop()
	require.NoError(t, os.RemoveAll(s.Config.DataDir))
	assert.Equal(t, n, s.restore(file).AskedAgain)
	assert.Equal(t, n, s.webhooksWaiting())
}

func TestAnOlderBackupThenANewerOne(t *testing.T) {
	s := start(t)
	first := s.Join("first", berlin)
	older := s.backUp()
	second := s.Join("second", berlin)
	second.Do("PATCH /v1/me", object{"tags": []string{"chess"}}).OK()
	newer := s.backUp()
	s.restore(older)
	assert.Zero(t, s.restore(newer).Erased)
	assert.True(t, granted(first))
	assert.Equal(t, api.Tags{"chess"}, me(second).Tags)
}

func TestWithoutALaterStoreEveryoneIsAskedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		found backup.Found
		lose  func(s site, older []byte)
	}{
		"no store":      {backup.Nothing, func(s site, _ []byte) { s.Stop(); require.NoError(s.t, os.RemoveAll(s.Config.DataDir)) }},
		"garbage":       {backup.Damaged, func(s site, _ []byte) { s.overwrite([]byte("erased-needle")) }},
		"an older copy": {backup.Unrelated, func(s site, older []byte) { s.overwrite(older) }},
		"a fresh store": {backup.Unrelated, func(s site, _ []byte) {
			s.Stop()
			require.NoError(s.t, os.RemoveAll(s.Config.DataDir))
			s.Restart()
			s.Person("person").Consent("nearby")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			erased := s.Join("erased-needle", berlin)
			s.Stop()
			older := s.read()
			s.Restart()
			s.Clock.Advance(time.Minute)
			erased.Do("DELETE /v1/me", nil).OK()
			person, courier := s.Join("person", berlin), s.courier("courier")
			person.Do("PATCH /v1/me", object{"tags": []string{"chess"}}).OK()
			person.Do("PUT /v1/me/blocks/"+courier.ID, nil).OK()
			s.share("person")
			s.admin.Do("PUT /v1/places/shops/old", apptest.At(berlin)).OK()
			file := s.backUp()
			s.Clock.Advance(time.Minute)
			c.lose(s, older)

			report := s.restore(file)
			assert.Equal(t, backup.Report{TakenAt: report.TakenAt, Found: c.found, AskedAgain: 2}, report)
			person.Do("PUT /v1/me/position", apptest.At(berlin)).Refused(http.StatusForbidden, "consent_required")
			assert.False(t, me(courier).Consents["courier"].Granted)
			assert.Zero(t, shares(person))
			assert.Equal(t, []string{courier.ID}, blocks(person))
			assert.Equal(t, api.Tags{"chess"}, me(person).Tags)
			s.admin.Do("GET /v1/places/shops/old", nil).OK()
			assert.False(t, s.holds("needle"))
			person.Consent("nearby").Move(berlin)
		})
	}
}

func TestWhatADamagedStoreStillShowsIsKept(t *testing.T) {
	s := start(t)
	person, erased := s.Join("person", berlin), s.Join("erased-needle", berlin)
	file := s.backUp()
	s.Clock.Advance(time.Minute)
	newcomer := s.Join("newcomer", berlin)
	for _, c := range []*apptest.Client{person, newcomer} {
		c.Do("PUT /v1/me/blocks/"+erased.ID, nil).OK()
	}
	erased.Do("DELETE /v1/me", nil).OK()
	// Opening a store reads each table's first row, so the damage is to a second.
	require.NoError(t, s.Nodes[0].DB.Update(context.Background(), func(w store.Writer) error {
		require.NoError(t, w.Put("spare", []byte("a"), []byte("sound")))
		return w.Put("spare", []byte("b"), []byte("will-be-flipped"))
	}))
	s.Stop()
	s.overwrite(bytes.ReplaceAll(s.read(), []byte("will-be-flipped"), []byte("was--so-flipped")))

	report := s.restore(file)
	assert.Equal(t, backup.Report{TakenAt: report.TakenAt, Found: backup.Damaged, Erased: 1, Protected: 2, AskedAgain: 1}, report)
	for _, c := range []*apptest.Client{person, newcomer} {
		assert.Equal(t, []string{erased.ID}, blocks(c))
		assert.False(t, granted(c))
	}
	assert.False(t, s.holds("needle"))
}

func TestARefusedRestoreChangesNothing(t *testing.T) {
	s := start(t)
	s.Join("person", berlin)
	file := s.backUp()
	good, err := os.ReadFile(file)
	require.NoError(t, err)
	refused := func(c config.Config, content []byte, want string) {
		t.Helper()
		require.NoError(t, os.WriteFile(file, content, 0o600))
		_, err := app.Restore(t.Context(), c, file, s.Clock.Now)
		assert.ErrorContains(t, err, want)
		assert.NoDirExists(t, filepath.Join(c.DataDir, "restoring"))
	}
	refused(s.Config, good, "stop the server first")
	s.Stop()
	before := s.read()

	refused(s.Config, nil, "not a Nearby backup")
	refused(s.Config, before, "not a Nearby backup")
	refused(s.Config, append(bytes.Clone(good), '\n'), "checksum")
	for at := 20; at < len(good); at += len(good) / 8 {
		flipped := bytes.Clone(good)
		flipped[at] ^= 1
		refused(s.Config, flipped, "checksum")
		refused(s.Config, good[:at], "cut short")
	}
	changed := s.Config
	changed.Secret = config.NewSecret()
	refused(changed, good, "another secret")
	changed.Secret = ""
	refused(changed, good, "needs the secret")
	assert.True(t, bytes.Equal(before, s.read()))

	stranger := start(t)
	stranger.Stop()
	changed = s.Config
	changed.DataDir, before = stranger.Config.DataDir, stranger.read()
	refused(changed, good, "is not its store")
	assert.True(t, bytes.Equal(before, stranger.read()))
}
