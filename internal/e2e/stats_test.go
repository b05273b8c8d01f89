package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/testkit/apptest"
)

func TestTheOverviewCountsPeopleAcrossNodesAndRestarts(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		officer := s.Role(authz.Privacy)
		assert.Len(t, adminGet[api.Overview](officer, "overview").Days, 30)
		ann, bob, cy := s.Join("ann", berlin), s.Join("bob", berlin), s.Join("cy", berlin)
		s.Restart() // with their arrivals still waiting

		s.Clock.Advance(wholeDay)
		for range 2 {
			ann.Move(berlin)
			ann.Do("DELETE /v1/me/position", nil).OK()
			ann.Do("GET /v1/me", nil).OK() // so that she comes back on the other node
			s.RunJobs()
		}
		cy.Do("DELETE /v1/me", nil).OK()
		s.Clock.Advance(wholeDay)
		sendReport(s.Join("di", berlin), bob.ID, "").OK()
		raiseSignal(t, s, bob, abuse.Scraping)
		s.RunJobs()

		o := adminGet[api.Overview](officer, "overview?days=3")
		require.Len(t, o.Days, 3)
		assert.Equal(t, [3]int{1, 3, 1}, [3]int{o.Present, o.OnRecord, o.Cases.Open})
		assert.Equal(t, api.UniquePeople{Daily: 1, Weekly: 4, Monthly: 4}, o.Uniques)
		assert.Equal(t, []api.ReturnCount{{AfterDays: 1, Cohort: 3, Returned: 1}, {AfterDays: 7}, {AfterDays: 30}}, o.Returns)
		for i, want := range [][7]int{{3, 3, 3, 0, 0, 0, 0}, {1, 0, 0, 1, 0, 0, 0}, {1, 1, 1, 0, 1, 1, 1}} {
			d := o.Days[i]
			assert.Equal(t, want, [7]int{d.Daily, d.New, d.Granted["nearby"], d.Withdrawn["nearby"], d.Signals["scraping"], d.Reports, d.CasesOpened}, i)
		}
	})
}
