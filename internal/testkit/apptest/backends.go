package apptest

import (
	"testing"
	"time"

	"nearby/internal/config"
	"nearby/internal/testkit/servers"
)

// Each runs a test against every backend. Together, such tests are the contract
// that all backends keep.
func Each(t *testing.T, test func(*testing.T, *Server), options ...Option) {
	t.Helper()
	t.Run("embedded", func(t *testing.T) { test(t, Start(t, options...)) })
	t.Run("cluster", func(t *testing.T) { test(t, StartCluster(t, options...)) })
}

// StartCluster runs two nodes until the test ends, on a database of their own and
// a Valkey Cluster that the test binary shares. Their secret keeps their keys apart.
func StartCluster(tb testing.TB, options ...Option) *Server {
	tb.Helper()
	return StartOn(tb, servers.SharedCluster(tb).URL(), servers.PostgresURL(tb), options...)
}

// StartOn runs two nodes on the given servers until the test ends.
func StartOn(tb testing.TB, valkeyURL, postgresURL string, options ...Option) *Server {
	tb.Helper()
	clustered := func(c *config.Config) {
		c.Valkey.URL, c.PostgresURL = valkeyURL, postgresURL
		c.Valkey.Timeout = 10 * time.Second // a busy machine is not an outage
	}
	return start(tb, 2, append([]Option{clustered}, options...))
}
