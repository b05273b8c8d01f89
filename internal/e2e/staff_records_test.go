package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/person"
	"nearby/internal/store"
	"nearby/internal/store/storetest"
	"nearby/internal/testkit/apptest"
)

const wholeDay = 24 * time.Hour

// tablesHolding returns the tables in whose keys or values some text occurs. An id is sought as bytes too.
func tablesHolding(t *testing.T, s *apptest.Server, text string) (holding []store.Name) {
	raw := text
	if id, err := person.ParseID(text); err == nil {
		raw = string(id[:])
	}
	var tables []store.Name
	db := s.Nodes[0].DB
	require.NoError(t, db.View(t.Context(), func(r store.Reader) (err error) { tables, err = r.Tables(); return err }))
	for _, table := range tables {
		for key, value := range storetest.Rows(t, db, table) {
			if strings.Contains(key+value, text) || strings.Contains(key+value, raw) {
				holding = append(holding, table)
				break
			}
		}
	}
	return holding
}

func TestErasureLeavesNothingOfSafetyOrActivity(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		const subject = "marked.subject"
		admin, eve, ann, bob, cy := s.Role(authz.Admin), s.Join(subject, berlin), s.Join("ann", berlin), s.Join("bob", berlin), s.Join("cy", berlin)
		eve.Do("PATCH /v1/me", object{"card": object{"name": "marked.card"}}).OK()
		sendReport(ann, eve.ID, "marked.report").OK()
		for _, other := range []*apptest.Client{ann, bob} {
			sendReport(eve, other.ID, "marked.words").OK()
			sendReport(eve, other.ID, "marked.more").OK()
			eve.Do("PUT /v1/me/blocks/"+other.ID, nil).OK()
		}
		ids := []person.ID{mustID(t, eve.ID), mustID(t, bob.ID), mustID(t, cy.ID)}
		signals := []abuse.Signal{
			{Person: ids[0], Target: ids[1], Others: ids[2:]}, {Person: ids[1], Target: ids[0], Others: ids[2:]}, {Person: ids[2], Target: ids[1], Others: ids[:1]},
		}
		raise := func() {
			for _, signal := range signals {
				signal.Kind, signal.At = abuse.Circling, s.Clock.Now()
				require.NoError(t, s.Nodes[0].Safety.Raise(t.Context(), signal))
			}
		}
		raise()
		admin.Do("POST /v1/admin/people/lookup", object{"query": subject}).OK()
		admin.Do("PUT /v1/admin/people/"+eve.ID+"/suspension", object{"reason": "this is " + subject}).OK()
		s.RunJobs()
		features := exportOf(cy).Features
		assert.Contains(t, string(features["safety"]), "circling")
		assert.NotContains(t, string(features["safety"]), eve.ID)
		assert.NotContains(t, string(features["safety"]), bob.ID)
		assert.Contains(t, features, "activity")

		s.Nodes[0].Stats.Active(ids[0], s.Clock.Now().Add(wholeDay)) // still waiting when she is erased
		admin.Do("DELETE /v1/admin/people/"+eve.ID, nil).OK()
		assert.Equal(t, api.CaseCounts{Open: 2}, adminGet[api.CaseQueue](admin, "cases").Counts, "ann's case had only eve's reports")
		assert.Zero(t, adminGet[api.StaffPerson](admin, "people/"+bob.ID).Cases[0].Reporters)
		s.Clock.Advance(time.Hour)
		raise()
		s.RunJobs()
		assert.ElementsMatch(t, []store.Name{"audit", "audit_index", "ledger", "people", "report_quotas"}, tablesHolding(t, s, eve.ID))
		assert.Empty(t, tablesHolding(t, s, "marked."))
		assert.True(t, apptest.Decode[api.AuditVerdict](admin.Do("POST /v1/admin/audit/verify", nil)).Intact)

		admin.Do("POST /v1/admin/compact", nil).OK()
		if !s.Config.Clustered() {
			file, err := os.ReadFile(s.Config.StorePath())
			require.NoError(t, err)
			assert.False(t, strings.Contains(string(file), "marked."))
		}
	})
}

func TestEveryStaffRecordExpires(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		analyst, ann, bob, cy := s.Role(authz.Safety), s.Join("ann", berlin), s.Join("bob", berlin), s.Join("cy", berlin)
		raiseSignal(t, s, bob, abuse.Probing)
		raiseSignal(t, s, cy, abuse.Probing)
		sendReport(ann, bob.ID, "words").OK()
		ann.Do("PUT /v1/me/blocks/"+bob.ID, nil).OK()
		analyst.Do("PUT /v1/admin/people/"+bob.ID+"/suspension", object{"reason": "lapsing", "until": s.Clock.Now().Add(wholeDay)}).OK()
		s.RunJobs()
		pass := func(days time.Duration) api.CaseCounts {
			s.Clock.Advance(days * wholeDay)
			s.RunJobs()
			return adminGet[api.CaseQueue](analyst, "cases").Counts
		}

		assert.Equal(t, api.CaseCounts{Open: 1, Actioned: 1}, pass(9))
		assert.Equal(t, []api.TimelineEventType{"suspended", "report", "signal"}, timelineOf(analyst, bob.ID))
		assert.Equal(t, []store.Name{"timeline"}, tablesHolding(t, s, "lapsing"))
		raiseSignal(t, s, cy, abuse.Probing)
		assert.Equal(t, api.CaseCounts{Open: 1, Actioned: 1}, pass(2), "a new signal keeps a case open")
		assert.Equal(t, []api.TimelineEventType{"suspended", "report"}, timelineOf(analyst, bob.ID))
		assert.Equal(t, api.CaseCounts{Actioned: 1}, pass(10))
		assert.Equal(t, []api.TimelineEventType{"suspended"}, timelineOf(analyst, bob.ID))
		assert.Equal(t, api.CaseCounts{}, pass(10))

		pass(100)
		assert.ElementsMatch(t, []store.Name{"activity", "blocks", "ledger", "people"}, tablesHolding(t, s, bob.ID))
		db := s.Nodes[0].DB
		for _, table := range []store.Name{"audit", "audit_index", "audit_names", "cases", "case_index", "timeline", "timeline_index",
			"tallies", "tally_index", "report_quotas", "reports_sent", "day_sketches", "day_totals"} {
			assert.Empty(t, storetest.Rows(t, db, table), table)
		}
		for counter := range storetest.Counters(t, db) {
			assert.NotContains(t, counter, "/day/")
		}
		verdict := apptest.Decode[api.AuditVerdict](analyst.Do("POST /v1/admin/audit/verify", nil))
		assert.True(t, verdict.Intact && verdict.Pruned > 0)
	}, func(c *config.Config) {
		r := &c.Staff.Retention
		r.SignalDays, r.OpenCaseDays, r.ReportDays, r.ClosedCaseDays, r.AuditDays, r.StatisticsDays = 10, 10, 20, 30, 40, 50
	})
}

func TestInactivePeopleAreErasedByTheSystem(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		officer, gone, visitor, editor := s.Role(authz.Privacy), s.Join("gone", berlin), s.Join("visitor", berlin), s.Join("editor", berlin)
		late := s.Join("late", berlin)
		onRecord := func(c *apptest.Client) bool { return adminGet[api.StaffPerson](officer, "people/"+c.ID).OnRecord }
		s.Clock.Advance(729 * wholeDay)
		visitor.Move(berlin)
		editor.Do("PATCH /v1/me", object{"tags": []string{"chess"}}).OK()
		s.RunJobs()
		assert.True(t, onRecord(gone))

		s.Clock.Advance(2 * wholeDay)
		late.Move(berlin)
		require.NoError(t, s.Nodes[0].Staff.SweepPeople(t.Context()))
		assert.Equal(t, []bool{false, true, true, true}, []bool{onRecord(gone), onRecord(visitor), onRecord(editor), onRecord(late)})
		last := adminGet[api.ConsentRecord](officer, "people/"+gone.ID+"/consents").History[1]
		assert.Equal(t, [3]string{"withdrawn", "system", "inactivity"}, [3]string{last.Action, last.Actor, last.Source})
	})
}
