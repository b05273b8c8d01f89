package e2e

import (
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/app"
	"nearby/internal/config"
	"nearby/internal/people"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
	"nearby/internal/testkit/servers"
)

func openNode(t *testing.T, c config.Config) error {
	node, err := app.Open(t.Context(), c, slog.New(slog.DiscardHandler), time.Now)
	if err != nil {
		return err
	}
	return node.Close()
}

func TestClusterNodesStartTogetherAndRefuseAnotherSecret(t *testing.T) {
	c := config.Default()
	c.Valkey.URL, c.Valkey.Timeout, c.Auth.LocalSecret = servers.SharedCluster(t).URL(), 10*time.Second, config.NewSecret()
	require.ErrorContains(t, c.Validate(), "set both NEARBY_VALKEY_URL and NEARBY_POSTGRES_URL")
	c.PostgresURL = servers.PostgresURL(t)
	require.ErrorContains(t, openNode(t, c), "set NEARBY_SECRET, to the same value on every node")

	c.Secret = config.NewSecret()
	var starting sync.WaitGroup
	for range 5 {
		starting.Go(func() { assert.NoError(t, openNode(t, c)) })
	}
	starting.Wait()
	c.Secret = config.NewSecret()
	assert.ErrorContains(t, openNode(t, c), "another secret")
}

func TestClusterDeploysDoNotEmptyTheList(t *testing.T) {
	s := apptest.StartCluster(t)
	ann, bob := s.Join("ann", berlin), s.Join("bob", berlin)
	s.Restart()
	assert.Equal(t, []string{bob.ID}, ann.Sees(nil))
}

func TestClusterCopyKeepsIDsCloaksAndBlocks(t *testing.T) {
	shownAt := func(c *apptest.Client) people.Coordinates {
		return *apptest.Decode[people.Export](c.Do("GET /v1/me/export", nil)).Presence.ShownAt
	}
	old, database := apptest.Start(t), servers.PostgresURL(t)
	ann, bob, cy := old.Join("ann", berlin), old.Join("bob", berlin), old.Join("cy", berlin)
	ann.Do("PUT /v1/me/blocks/"+bob.ID, nil).OK()
	cloak := shownAt(ann)
	old.Stop()

	elsewhere := old.Config
	elsewhere.DataDir = t.TempDir()
	require.ErrorContains(t, app.CopyToPostgres(t.Context(), elsewhere, database), "--data")
	require.NoError(t, app.CopyToPostgres(t.Context(), old.Config, database))
	require.ErrorIs(t, app.CopyToPostgres(t.Context(), old.Config, database), store.ErrNotEmpty)

	s := apptest.StartOn(t, servers.SharedCluster(t).URL(), database, func(c *config.Config) { c.Secret = old.Config.Secret })
	again := s.Person("ann")
	for _, c := range []*apptest.Client{again, s.Person("bob"), s.Person("cy")} {
		c.Move(berlin) // their consent came along
	}
	assert.Equal(t, ann.ID, apptest.Decode[api.Account](again.Do("GET /v1/me", nil)).ID)
	assert.Equal(t, cloak, shownAt(again))
	assert.Equal(t, []string{cy.ID}, again.Sees(nil))
}

func TestClusterReadinessAndAnswersFollowBothStores(t *testing.T) {
	valkey, postgres := servers.NewValkey(t), servers.NewPostgres(t, "fsync=off")
	s := apptest.StartOn(t, valkey.URL(), postgres.URL("postgres"))
	ann, bob, cy := s.Join("ann", berlin), s.Join("bob", berlin), s.Join("cy", berlin)
	expect := func(status int) {
		t.Helper()
		for _, node := range s.Nodes {
			require.Eventually(t, func() bool {
				got, _ := send(node.URL, "", "GET /readyz", nil)
				return got == status
			}, 20*time.Second, 20*time.Millisecond)
		}
	}
	require.Len(t, ann.Sees(nil), 2)

	postgres.Stop()
	expect(http.StatusServiceUnavailable)
	assert.Equal(t, http.StatusServiceUnavailable, ann.Do("POST /v1/nearby", nil).Status, "the cache is no answer")
	require.NoError(t, postgres.Start(t.Context()))
	expect(http.StatusOK)
	require.Len(t, ann.Sees(nil), 2)

	valkey.Stop()
	expect(http.StatusServiceUnavailable)
	ann.Do("POST /v1/nearby", nil).Refused(http.StatusServiceUnavailable, "cluster_unavailable")
	bob.Do("PUT /v1/me/blocks/"+ann.ID, nil).OK() // protection does not wait for Valkey
	require.NoError(t, valkey.Start(t.Context()))
	expect(http.StatusOK)
	ann.Do("POST /v1/me/heartbeat", nil).Refused(http.StatusConflict, "not_present")
	for _, c := range []*apptest.Client{ann, bob, cy} {
		c.Move(berlin)
	}
	assert.Equal(t, []string{cy.ID}, ann.Sees(nil))
}
