package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"nearby/api"
	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/testkit/apptest"
)

func adminGet[T any](c *apptest.Client, path string) T {
	return apptest.Decode[T](c.Do("GET /v1/admin/"+path, nil))
}

func sendReport(by *apptest.Client, about, text string) *apptest.Reply {
	return by.Do("POST /v1/me/reports", object{"id": about, "reason": "harassment", "text": text})
}

func raiseSignal(t *testing.T, s *apptest.Server, about *apptest.Client, kind abuse.Kind) {
	signal := abuse.Signal{Person: mustID(t, about.ID), Kind: kind, At: s.Clock.Now(), Evidence: "Some evidence."}
	require.NoError(t, s.Nodes[0].Safety.Raise(t.Context(), signal))
}

func timelineOf(analyst *apptest.Client, id string) (types []api.TimelineEventType) {
	for _, e := range adminGet[api.Timeline](analyst, "people/"+id+"/timeline").Events {
		types = append(types, e.Type)
	}
	return types
}

func TestACaseIsWorkedFromSignalToDecision(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		analyst, ann, bob := s.Role(authz.Safety), s.Join("ann", berlin), s.Join("bob", berlin)
		var nodes errgroup.Group
		for i := range 8 {
			signal := abuse.Signal{Person: mustID(t, bob.ID), Kind: abuse.Kinds[i%4/2], At: s.Clock.Now()}
			nodes.Go(func() error { return s.Nodes[i%len(s.Nodes)].Safety.Raise(t.Context(), signal) })
		}
		require.NoError(t, nodes.Wait())
		sendReport(ann, bob.ID, " <b>rude</b>\r\nagain ").OK()

		queue := adminGet[api.CaseQueue](analyst, "cases")
		require.Len(t, queue.Cases, 1)
		assert.Equal(t, api.CaseCounts{Open: 1}, queue.Counts)
		assert.Equal(t, map[string]int{"impossible_travel": 1, "probing": 1}, queue.Cases[0].Signals)
		assert.Len(t, adminGet[api.SignalList](analyst, "signals?kind=probing").Signals, 1)
		file := adminGet[api.CaseFile](analyst, "cases/1")
		require.Len(t, file.Events, 3)
		assert.Equal(t, [3]string{"bob", ann.ID, "<b>rude</b>\nagain"}, [3]string{file.Person.Identity.Subject, file.Events[0].Reporter, file.Events[0].Text})

		decide := func(status string) *apptest.Reply {
			return analyst.Do("PATCH /v1/admin/cases/1", object{"status": status, "note": "looked"})
		}
		decide("open").Refused(409, "case_decided")
		decide("closed").Refused(422, "invalid_field")
		decide("dismissed").OK()
		decide("actioned").Refused(409, "case_decided")
		decide("open").OK()
		analyst.Do("PUT /v1/admin/people/"+bob.ID+"/hiding", object{"reason": "rude"}).OK()
		assert.Equal(t, []api.TimelineEventType{"hidden", "case_reopened", "case_dismissed", "report", "signal", "signal"}, timelineOf(analyst, bob.ID))
		assert.Equal(t, "local:the-safety", adminGet[api.CaseFile](analyst, "cases/1").Events[0].StaffName)

		raiseSignal(t, s, bob, abuse.Scraping)
		decide("open").Refused(409, "case_superseded")
		assert.Equal(t, api.CaseCounts{Open: 1, Actioned: 1}, adminGet[api.CaseQueue](analyst, "cases?status=actioned").Counts)
		analyst.Do("GET /v1/admin/cases/3", nil).Refused(404, "no_such_case")

		scrape := string(s.Role(authz.Admin).Do("GET /metrics", nil).OK().Body)
		for _, line := range []string{`nearby_signals_total{kind="scraping"} 1`, "nearby_cases_open 1", "nearby_webhooks_backlog 0"} {
			assert.Contains(t, scrape, line+"\n")
		}
	})
}

func TestStaffListsPageThroughEverythingOnce(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		analyst := s.Role(authz.Safety)
		var want, cases, signals []string
		for i := range 6 {
			p := s.Person(fmt.Sprint("p", i)).Consent("nearby")
			raiseSignal(t, s, p, abuse.Probing)
			want = append(want, p.ID)
		}
		for cursor, pages := "", 0; pages == 0 || cursor != ""; pages++ {
			page := adminGet[api.CaseQueue](analyst, "cases?oldest_first=true&limit=2&cursor="+cursor)
			require.Len(t, page.Cases, 2)
			cases, cursor = append(cases, page.Cases[0].Person, page.Cases[1].Person), page.NextCursor
		}
		assert.Equal(t, want, cases)
		first := adminGet[api.SignalList](analyst, "signals?limit=4")
		for _, signal := range append(first.Signals, adminGet[api.SignalList](analyst, "signals?cursor="+first.NextCursor).Signals...) {
			signals = append(signals, signal.Person)
		}
		assert.ElementsMatch(t, want, signals)

		analyst.Do("GET /v1/admin/cases?status=dismissed&cursor="+first.NextCursor, nil).Refused(422, "invalid_cursor")
		for _, path := range []string{"signals?limit=0", "signals?limit=101", "signals?kind=x", "cases?status=x", "audit?person=x", "overview?days=0"} {
			analyst.Do("GET /v1/admin/"+path, nil).Refused(422, "invalid_field")
		}
	})
}

func TestASuspensionActsAtOnceExpiresAndSurvivesErasure(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		analyst, ann, bob := s.Role(authz.Safety), s.Join("ann", berlin), s.Join("bob", berlin)
		route := " /v1/admin/people/" + bob.ID + "/suspension"
		for _, bad := range []object{{}, {"reason": " "}, {"reason": "a\x00"}, {"reason": strings.Repeat("é", 1001)},
			{"reason": "x", "until": s.Clock.Now()}, {"reason": "x", "until": time.Time{}}} {
			analyst.Do("PUT"+route, bad).Refused(422, "invalid_field")
		}
		require.Equal(t, []string{bob.ID}, ann.Sees(nil))

		analyst.Do("PUT"+route, object{"reason": "spam"}).OK()
		assert.Empty(t, ann.Sees(nil))
		bob.Do("POST /v1/nearby", nil).Refused(403, "suspended")
		sendReport(bob, ann.ID, "").Refused(403, "suspended")
		assert.Empty(t, timelineOf(analyst, ann.ID))
		analyst.Do("DELETE"+route, nil).OK()
		bob.Move(berlin)
		assert.Equal(t, []string{bob.ID}, ann.Sees(nil))

		analyst.Do("PUT"+route, object{"reason": "spam", "until": s.Clock.Now().Add(time.Hour)}).OK()
		assert.Equal(t, "spam", adminGet[api.StaffPerson](analyst, "people/"+bob.ID).Suspension.Reason)
		assert.Empty(t, adminGet[api.StaffPerson](s.Role(authz.Privacy), "people/"+bob.ID).Suspension.Reason)
		bob.Do("DELETE /v1/me", nil).OK()
		bob.Do("PUT /v1/me/consents/nearby", object{"notice_version": "1"}).Refused(403, "suspended")
		s.Clock.Advance(time.Hour)
		assert.Nil(t, adminGet[api.StaffPerson](analyst, "people/"+bob.ID).Suspension)
		bob.Consent("nearby").Move(berlin)
	})
}

func TestAHidingIsQuietAndExplained(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		analyst, ann, bob := s.Role(authz.Safety), s.Join("ann", berlin), s.Join("bob", berlin)
		why := func(target *apptest.Client) string {
			return string(analyst.Do("GET /v1/admin/explain?viewer="+ann.ID+"&target="+target.ID, nil).OK().Body)
		}
		own := func() string {
			return string(bob.Do("GET /v1/me", nil).Body) + string(bob.Do("GET /v1/me/export", nil).Body)
		}
		s.RunJobs()
		before := own()
		assert.JSONEq(t, `{"visible":true}`, why(bob))
		assert.JSONEq(t, `{"visible":false,"rule":"out_of_range"}`, why(s.Join("cy", geo.Wrap(48.85, 2.35))))

		sendReport(ann, bob.ID, "").OK()
		analyst.Do("PUT /v1/admin/people/"+bob.ID+"/hiding", object{"reason": "checking"}).OK()
		assert.Empty(t, ann.Sees(nil))
		assert.Equal(t, []string{ann.ID}, bob.Sees(nil))
		assert.Equal(t, before, own())
		assert.JSONEq(t, `{"visible":false,"rule":"hidden_by_staff","of":"`+bob.ID+`"}`, why(bob))
		for _, target := range []string{ann.ID, s.Person("cy").ID} {
			verdict := analyst.Do("GET /v1/admin/explain?viewer="+bob.ID+"&target="+target, nil).OK()
			assert.JSONEq(t, `{"visible":false,"rule":"hidden_by_staff","of":"`+bob.ID+`"}`, string(verdict.Body), "near or far")
		}
		analyst.Do("POST /v1/nearby", nil).Refused(403, "staff_token")
		officers := adminGet[api.StaffPerson](s.Role(authz.Privacy), "people/"+bob.ID)
		assert.True(t, officers.Hiding == nil && officers.Cases == nil)

		analyst.Do("DELETE /v1/admin/people/"+bob.ID+"/hiding", nil).OK()
		assert.Equal(t, []string{bob.ID}, ann.Sees(nil))
	})
}

func TestOnlyDifferentPeopleAddUpToASignal(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		analyst, bob := s.Role(authz.Safety), s.Join("bob", berlin)
		count := func(kind string) int { return len(adminGet[api.SignalList](analyst, "signals?kind="+kind).Signals) }
		complain := func(name, text string) {
			p := s.Person(name)
			p.Do("DELETE /v1/me/blocks/"+bob.ID, nil).OK()
			p.Do("PUT /v1/me/blocks/"+bob.ID, nil).OK()
			sendReport(p, bob.ID, text).OK()
		}
		complain("early", "")
		s.Clock.Advance(time.Hour)
		for i := range 14 {
			complain("ann", fmt.Sprint(i/2))
		}
		s.Person("ann").Do("DELETE /v1/me/blocks/"+bob.ID, nil).OK()
		assert.Len(t, timelineOf(analyst, bob.ID), 1+5)
		complain("cy", "")
		s.Person("cy").Do("DELETE /v1/me", nil).OK()
		complain("cy", "")
		assert.Equal(t, 3, adminGet[api.CaseFile](analyst, "cases/1").Case.Reporters)
		assert.Zero(t, count("many_blocks")+count("many_reports"))

		for _, name := range []string{"di", "ed"} {
			complain(name, "")
			assert.Equal(t, [2]int{1, 1}, [2]int{count("many_blocks"), count("many_reports")})
			s.Clock.Advance(20 * time.Minute)
		}
		assert.NotContains(t, exportOf(bob).Features, "safety")
		assert.Contains(t, string(exportOf(s.Person("di")).Features["safety"]), "harassment")
	}, func(c *config.Config) {
		c.Abuse.ManyBlocks = abuse.Threshold{Count: 3, Window: time.Hour}
		c.Abuse.ManyReports = c.Abuse.ManyBlocks
	})
}

func TestAReportAboutNobodyLooksTheSameAndIsNotKept(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bob, nobody := s.Person("ann"), s.Join("bob", berlin), s.Person("nobody")
		sendReport(ann, ann.ID, "").Refused(422, "invalid_field")
		sendReport(ann, "bob", "").Refused(422, "invalid_field")
		ann.Do("POST /v1/me/reports", object{"id": bob.ID, "reason": "dislike"}).Refused(422, "invalid_field")
		sendReport(s.Role(authz.Service), bob.ID, "").Refused(403, "subject_required")

		for _, about := range []string{bob.ID, nobody.ID} {
			reply := sendReport(ann, about, "words")
			assert.Equal(t, 204, reply.Status)
		}
		assert.Empty(t, tablesHolding(t, s, nobody.ID))
		for _, about := range []string{bob.ID, nobody.ID} {
			reply := sendReport(ann, about, "more")
			reply.Refused(429, "too_many_reports")
			assert.Equal(t, "86400", reply.Header.Get("Retry-After"))
		}
		s.Clock.Advance(24 * time.Hour)
		sendReport(ann, bob.ID, "more").OK()
	}, func(c *config.Config) { c.Staff.ReportsPerDay = 2 })
}

func TestAnExportDoesNotTellWhetherTheReportedExist(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, cy, bob := s.Join("ann", berlin), s.Join("cy", berlin), s.Join("bob", berlin)
		sent := func(by *apptest.Client) string { return string(exportOf(by).Features["safety"]) }
		for range 2 {
			sendReport(ann, bob.ID, "words").OK()
			sendReport(cy, s.Person("nobody").ID, "words").OK()
		}
		before := sent(ann)
		assert.Equal(t, 2, strings.Count(before, "harassment"))
		assert.Equal(t, before, sent(cy))
		bob.Do("DELETE /v1/me", nil).OK()
		assert.Equal(t, before, sent(ann))
		assert.Empty(t, tablesHolding(t, s, "words"))

		ann.Do("DELETE /v1/me", nil).OK()
		assert.Empty(t, sent(ann))
		s.Clock.Advance(366 * 24 * time.Hour)
		require.NoError(t, s.Nodes[0].Staff.Prune(t.Context()))
		assert.Empty(t, sent(s.Person("cy")))
	})
}

func TestSignalsRepeatAsTheSettingSays(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		bob := s.Join("bob", berlin)
		for range 3 {
			raiseSignal(t, s, bob, abuse.Probing)
			s.Clock.Advance(30 * time.Second)
		}
		assert.Len(t, timelineOf(s.Role(authz.Safety), bob.ID), 2)
	}, func(c *config.Config) { c.Abuse.RepeatAfter = time.Minute })
}
