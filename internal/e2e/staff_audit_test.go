package e2e

import (
	"context"
	"errors"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/abuse"
	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/httpapi"
	"nearby/internal/metrics"
	"nearby/internal/people"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/staff"
	"nearby/internal/store"
	"nearby/internal/store/storetest"
	"nearby/internal/testkit/apptest"
)

// adminRoute is a request that succeeds in adminScene, in this order, and the entry that it leaves.
type adminRoute struct {
	route, query string
	body         any
	roles        authz.Roles
	action       auditlog.Action
}

var adminRoutes = []adminRoute{
	{"GET signals", "", nil, authz.Safety, auditlog.ListSignals},
	{"GET cases", "", nil, authz.Safety, auditlog.ListCases},
	{"GET cases/{number}", "", nil, authz.Safety, auditlog.ReadCase},
	{"PATCH cases/{number}", "", object{"status": "dismissed"}, authz.Safety, auditlog.DismissCase},
	{"POST people/lookup", "", object{"query": "bob"}, staff.Anyone, auditlog.LookUp},
	{"GET people/{id}", "", nil, staff.Anyone, auditlog.ReadPerson},
	{"GET people/{id}/timeline", "", nil, authz.Safety, auditlog.ReadTimeline},
	{"GET explain", "?viewer=AAAAAAAAAAAAAAAB&target={id}", nil, authz.Safety, auditlog.Explain},
	{"GET people/{id}/export", "", nil, authz.Privacy, auditlog.Export},
	{"PUT people/{id}/hiding", "", object{"reason": "r"}, authz.Safety, auditlog.Hide},
	{"DELETE people/{id}/hiding", "", nil, authz.Safety, auditlog.Unhide},
	{"PUT people/{id}/suspension", "", object{"reason": "r"}, authz.Safety, auditlog.Suspend},
	{"DELETE people/{id}/suspension", "", nil, authz.Safety, auditlog.Unsuspend},
	{"GET people/{id}/consents", "", nil, authz.Privacy, auditlog.ReadConsents},
	{"DELETE people/{id}/consents/{purpose}", "", nil, authz.Privacy, auditlog.Withdraw},
	{"DELETE people/{id}", "", nil, authz.Privacy, auditlog.Erase},
	{"GET notices", "", nil, authz.Privacy, ""},
	{"POST notices", "", object{"purpose": "shake", "version": "2", "text": "t"}, authz.Privacy, auditlog.PublishNotice},
	{"GET ledger", "", nil, authz.Privacy, auditlog.ExportLedger},
	{"GET overview", "", nil, staff.Anyone, ""},
	{"GET audit", "", nil, staff.Anyone, auditlog.ListAudit},
	{"POST audit/verify", "", nil, staff.Anyone, auditlog.VerifyAudit},
	{"GET webhooks", "", nil, authz.Admin, ""},
	{"POST compact", "", nil, authz.Admin, auditlog.Compact},
}

func (r adminRoute) template() string { return strings.Replace(r.route, " ", " /v1/admin/", 1) }

func (r adminRoute) send(by *apptest.Client, id string) *apptest.Reply {
	return by.Do(strings.NewReplacer("{id}", id, "{number}", "1", "{purpose}", "nearby").Replace(r.template()+r.query), r.body)
}

func adminScene(t *testing.T, s *apptest.Server) (bob *apptest.Client) {
	bob = s.Join("bob", berlin)
	raiseSignal(t, s, bob, abuse.Probing)
	return bob
}

func TestEveryAdminRouteIsAudited(t *testing.T) {
	var described, tried []string
	for path, item := range apptest.Spec().Paths.Map() {
		for method := range item.Operations() {
			if strings.HasPrefix(path, "/v1/admin/") {
				described = append(described, method+" "+path)
			}
		}
	}
	for _, r := range adminRoutes {
		tried = append(tried, r.template())
	}
	require.ElementsMatch(t, described, tried)

	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		bob, admin := adminScene(t, s), s.Role(authz.Admin)
		var want, got []string
		for _, r := range adminRoutes {
			allowed := admin
			for _, role := range []authz.Roles{authz.Privacy, authz.Safety} {
				if role.Allows(r.roles) {
					allowed = s.Role(role)
				}
			}
			assert.NotContains(t, string(r.send(allowed, bob.ID).OK().Body), `"lat"`, r.route)
			if r.action != "" {
				want = append([]string{string(r.action) + " " + allowed.ID}, want...)
			}
		}
		for _, e := range adminGet[api.AuditPage](admin, "audit").Entries {
			got = append(got, e.Action+" "+e.Actor)
			if strings.HasPrefix(e.Action, "person.") || strings.HasPrefix(e.Action, "case") || strings.HasPrefix(e.Action, "signals") {
				assert.Contains(t, append(e.Others, e.Person), bob.ID, e.Action)
			}
		}
		assert.Equal(t, want, got)

		officer := s.Role(authz.Privacy)
		own := adminGet[api.AuditPage](officer, "audit?person="+bob.ID).Entries
		require.Len(t, own, 4)
		assert.Equal(t, [2]string{"person.erase", "local:the-privacy"}, [2]string{own[0].Action, own[0].ActorName})
		officer.Do("GET /v1/admin/audit?actor="+admin.ID, nil).Refused(403, "missing_role")
		officer.Do("DELETE /v1/me", nil).OK()
		assert.Empty(t, tablesHolding(t, s, "the-privacy"))
	})
}

// noAudit is a store that cannot save audit entries.
type noAudit struct{ store.DB }

type noAuditWriter struct{ store.Writer }

func (db noAudit) Update(ctx context.Context, write func(store.Writer) error) error {
	return db.DB.Update(ctx, func(w store.Writer) error { return write(noAuditWriter{w}) })
}

func (w noAuditWriter) Put(table store.Name, key, value []byte) error {
	if table == "audit" {
		return store.NotSaved(errors.New("the disk is full"))
	}
	return w.Writer.Put(table, key, value)
}

func TestAFailedAuditWriteFailsTheAction(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		bob, ann, admin, node := adminScene(t, s), s.Join("ann", berlin), s.Role(authz.Admin), s.Nodes[0]
		admin.Do("GET /v1/admin/people/"+bob.ID, nil).OK()
		deps := node.People.Deps
		deps.DB = noAudit{node.DB}
		deps.Roster = roster.New(deps.DB, node.Now, node.Log)
		failing := staff.New(staff.Deps{
			DB: deps.DB, People: people.New(deps), Audit: auditlog.New(deps.DB, node.Keys),
			Desk: node.Safety, Outbox: node.Safety.Outbox, Stats: node.Stats, Now: node.Now,
		})
		server := httptest.NewServer(httpapi.New(httpapi.Deps{
			Config: s.Config.Server, Verifier: node.Verifier, Staff: failing,
			Registry: metrics.New(), Now: node.Now, Log: node.Log,
		}))
		defer server.Close()
		state := func() (all []map[string]string) {
			for _, table := range []store.Name{"people", "ledger", "notices", "cases", "timeline", "audit_ends"} {
				all = append(all, storetest.Rows(t, node.DB, table))
			}
			return all
		}
		before, nodes := state(), s.Nodes
		s.Nodes = []*apptest.Node{{URL: server.URL}}
		func() {
			defer func() { s.Nodes = nodes }()
			for _, r := range adminRoutes {
				if r.action != "" {
					r.send(admin, bob.ID).Refused(503, "not_saved")
				}
			}
		}()
		assert.Equal(t, before, state())
		assert.Equal(t, []string{bob.ID}, ann.Sees(nil))
	})
}

func TestTheChainHoldsUnderConcurrentStaff(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		bob, admin := adminScene(t, s), s.Role(authz.Admin)
		var working sync.WaitGroup
		for range 8 {
			working.Go(func() {
				for range 3 {
					assert.Equal(t, 200, admin.Do("GET /v1/admin/cases/1", nil).Status)
					assert.Equal(t, 204, admin.Do("PUT /v1/admin/people/"+bob.ID+"/hiding", object{"reason": "r"}).Status)
				}
			})
		}
		working.Wait()
		verdict := apptest.Decode[api.AuditVerdict](admin.Do("POST /v1/admin/audit/verify", nil))
		assert.Equal(t, []any{true, 48}, []any{verdict.Intact, verdict.Checked})

		require.NoError(t, storetest.Put(t.Context(), s.Nodes[0].DB, "audit", "\x00\x00\x00\x00\x00\x00\x00\x07", "{}"))
		verdict = apptest.Decode[api.AuditVerdict](admin.Do("POST /v1/admin/audit/verify", object{"checkpoint": verdict.Checkpoint}))
		assert.Equal(t, []any{false, new(7)}, []any{verdict.Intact, verdict.BrokenAt})
	})
}

func TestStaffSpendTheBackendAllowance(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		bob, analyst := adminScene(t, s), s.Role(authz.Safety)
		analyst.Do("GET /v1/admin/signals", nil).OK()
		analyst.Do("PUT /v1/admin/people/"+bob.ID+"/hiding", object{"reason": "r"}).OK()
		analyst.Do("GET /v1/admin/overview", nil).Refused(429, "rate_limited")
	}, func(c *config.Config) { c.Limits.BackendRequests = ratelimit.Limit{PerMinute: 1, Burst: 2} })
}
