package e2e

import (
	"encoding/csv"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/httpapi"
	"nearby/internal/staff"
	"nearby/internal/store/storetest"
	"nearby/internal/testkit/apptest"
)

func TestAPersonIsFoundBySubjectOrID(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		officer, ann, idLike := s.Role(authz.Privacy), s.Join("auth0|ann%3A", berlin), s.Join("SixteenCharsLong", berlin)
		find := func(query string) api.StaffPerson {
			return apptest.Decode[api.StaffPerson](officer.Do("POST /v1/admin/people/lookup", object{"query": query}))
		}
		const pasted = " auth0|ann%3A" + "\n"
		for query, want := range map[string]string{
			"auth0|ann%3A": ann.ID, pasted: ann.ID, ann.ID: ann.ID, ann.ID + " ": ann.ID, "SixteenCharsLong": idLike.ID,
		} {
			found := find(query)
			assert.True(t, found.ID == want && found.OnRecord && found.Present, query)
		}
		assert.False(t, find("never.joined").OnRecord)
		assert.Empty(t, tablesHolding(t, s, "never.joined"))
		ann.Do("DELETE /v1/me", nil).OK()
		assert.Equal(t, ann.ID, find(ann.ID).ID, "the ledger still has proof")
		assert.Equal(t, 422, officer.Do("POST /v1/admin/people/lookup", object{"query": ""}).Status)
		assert.Equal(t, 422, officer.Do("POST /v1/admin/people/lookup", object{"query": "ann", "issuer": "other"}).Status)
	})
}

func TestAnOfficerSeesWhatStoodOnADateAndActsForAPerson(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		officer, start := s.Role(authz.Privacy), s.Clock.Now().UTC()
		ann, bob := s.Join("ann", berlin), s.Join("bob", berlin)
		s.Clock.Advance(wholeDay)
		draft := object{"purpose": "nearby", "version": "2", "text": "New words.", "reconsent": true}
		officer.Do("POST /v1/admin/notices", draft).OK()
		officer.Do("POST /v1/admin/notices", draft).Refused(409, "version_taken")
		s.Clock.Advance(wholeDay)
		ann.Do("PUT /v1/me/consents/nearby", object{"notice_version": "2"}).OK()
		ann.Move(berlin)
		notices := adminGet[api.UptakeList](officer, "notices").Notices
		assert.True(t, notices[0].Current && notices[0].InForce && !notices[1].InForce)
		assert.Equal(t, []any{"2", 1, 0.5}, []any{notices[0].Version, notices[0].People, notices[0].Share})
		assert.True(t, adminGet[api.StaffPerson](officer, "people/"+bob.ID).Consents[0].Outdated)

		export := string(officer.Do("GET /v1/admin/people/"+ann.ID+"/export", nil).OK().Body)
		assert.Contains(t, export, `"subject":"ann"`)
		assert.NotContains(t, export, `"lat"`)

		s.Clock.Advance(wholeDay)
		route := " /v1/admin/people/" + ann.ID + "/consents/"
		officer.Do("DELETE"+route+"nothing", nil).Refused(404, "unknown_purpose")
		officer.Do("DELETE"+route+"nearby", nil).OK()
		ann.Do("PUT /v1/me/position", apptest.At(berlin)).Refused(403, "consent_required")
		officer.Do("PUT"+route+"nearby", object{"notice_version": "2"}).Refused(405, "method_not_allowed")
		posing := s.Role(authz.Admin)
		posing.Header.Set(api.HeaderSubject, "ann")
		posing.Do("PUT /v1/me/consents/nearby", object{"notice_version": "2"}).Refused(403, "missing_role")

		for days, want := range map[int][]any{-1: {false, ""}, 0: {true, "1"}, 1: {false, "1"}, 2: {true, "2"}, 3: {false, ""}} {
			for _, layout := range []string{time.DateOnly, time.RFC3339} {
				stood := adminGet[api.ConsentRecord](officer, "people/"+ann.ID+"/consents?as_of="+start.AddDate(0, 0, days).Format(layout)).Consents[0]
				assert.Equal(t, want, []any{stood.Granted, stood.NoticeVersion}, "day %d as %s", days, layout)
			}
		}
		last := adminGet[api.ConsentRecord](officer, "people/"+ann.ID+"/consents").History[2]
		assert.Equal(t, [2]string{"staff", officer.ID}, [2]string{last.Actor, last.ActorID})
		officer.Do("GET /v1/admin/people/"+ann.ID+"/consents?as_of=01/02/2030", nil).Refused(422, "invalid_field")
	})
}

func TestTheLedgerIsExportedAsSafeCSV(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		officer, ann, first := s.Role(authz.Privacy), s.Person("ann"), s.Clock.Now().UTC().Format(time.DateOnly)
		ann.Do("PUT /v1/me/consents/nearby", object{"notice_version": "1", "source": `=HYPERLINK("x","é")`}).OK()
		s.Clock.Advance(wholeDay)
		ann.Consent("shake").Do("DELETE /v1/me/consents/nearby", nil).OK()
		second := s.Clock.Now().UTC().Format(time.DateOnly)
		rows := func(query string) [][]string {
			text, marked := strings.CutPrefix(string(officer.Do("GET /v1/admin/ledger?"+query, nil).OK().Body), "\uFEFF")
			all, err := csv.NewReader(strings.NewReader(text)).ReadAll()
			require.NoError(t, err)
			require.True(t, marked && all[0][0] == "person")
			return all[1:]
		}
		row := rows("to=" + first)[0]
		assert.Equal(t, []string{ann.ID, "nearby", "granted", "1", row[4], "person", "", `'=HYPERLINK("x","é")`}, row)
		for query, want := range map[string]int{"": 3, "to=" + first: 1, "from=" + second: 2, "purpose=shake": 1, "purpose=courier": 0} {
			assert.Len(t, rows(query), want, query)
		}
		for _, query := range []string{"purpose=x", "from=soon", "from=" + second + "&to=" + first} {
			officer.Do("GET /v1/admin/ledger?"+query, nil).Refused(422, "invalid_field")
		}

		// Copies of one entry fill several batches, and then one is damaged.
		db := s.Nodes[0].DB
		for _, entry := range storetest.Rows(t, db, "ledger") {
			storetest.Fill(t, db, "ledger", 4500, func(i int) (string, string) { key, _ := storetest.Numbered(i); return key, entry })
			break
		}
		assert.Len(t, rows(""), 4503)
		require.NoError(t, storetest.Put(t.Context(), db, "ledger", "\xff", "damaged"))
		request, err := http.NewRequest(http.MethodGet, s.URL()+"/v1/admin/ledger", nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+officer.Token)
		response, err := apptest.HTTP.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		part, err := io.ReadAll(response.Body)
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
		assert.True(t, strings.HasSuffix(string(part), "INCOMPLETE: the export failed here; run it again\r\n"))
	})
}

func TestADownloadOutlastsTheWriteTimeout(t *testing.T) {
	var download staff.Download = func(w io.Writer) error {
		_, first := w.Write(nil)
		_, second := io.WriteString(w, "a,b\r\n")
		return errors.Join(first, second)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		httpapi.SendCSV(w, "x.csv", time.Minute, download, func(err error) { assert.NoError(t, err) })
	}))
	server.Config.WriteTimeout = time.Nanosecond
	server.Start()
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, "a,b\r\n", string(body))
}
