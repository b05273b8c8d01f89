// Package apptest starts the real server for a test, on a clock that the test
// moves, and checks every reply against the OpenAPI description.
package apptest

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/app"
	"nearby/internal/config"
	"nearby/internal/httpapi"
	"nearby/internal/ratelimit"
)

// Option changes the settings, which begin as the defaults with every limit out of reach.
type Option func(*config.Config)

// DefaultLimits restores the default rate limits.
func DefaultLimits(c *config.Config) { c.Limits = ratelimit.DefaultConfig() }

// Server is a deployment of one node or more. Requests go to each in turn.
type Server struct {
	Config config.Config
	Nodes  []*Node
	Clock  *Clock

	tb   testing.TB
	log  Transcript
	turn atomic.Uint64
}

// Node is one running node.
type Node struct {
	*app.App
	URL  string
	stop func()
}

// Start runs an embedded server until the test ends.
func Start(tb testing.TB, options ...Option) *Server { return start(tb, 1, options) }

func start(tb testing.TB, nodes int, options []Option) *Server {
	tb.Helper()
	s := &Server{Config: config.Default(), Clock: &Clock{start: time.Now().Truncate(time.Second)}, tb: tb}
	c := &s.Config
	c.DataDir, c.Secret, c.Auth.LocalSecret = tb.TempDir(), config.NewSecret(), config.NewSecret()
	c.Server.Listen, c.Server.MaxRequestsPerSecond, c.Limits = "127.0.0.1:0", 1e9, ratelimit.Unlimited()
	for _, option := range options {
		option(c)
	}
	require.NoError(tb, c.Validate())
	tb.Cleanup(s.Stop)
	for range nodes {
		s.Nodes = append(s.Nodes, s.open())
	}
	return s
}

// untimed drops the clock's digits, which could pass for a coordinate's.
func untimed(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey || a.Key == "took" {
		return slog.Attr{}
	}
	return a
}

func (s *Server) open() *Node {
	log := slog.New(slog.NewJSONHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: untimed}))
	node, err := app.Open(context.Background(), s.Config, log, s.Clock.Now)
	require.NoError(s.tb, err)
	listener, err := httpapi.Listen(s.Config.Server)
	require.NoError(s.tb, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- node.Serve(ctx, listener) }()
	return &Node{node, listener.URL(), sync.OnceFunc(func() {
		HTTP.CloseIdleConnections()
		cancel()
		assert.NoError(s.tb, <-served)
		assert.NoError(s.tb, node.Close())
	})}
}

// Stop shuts every node down.
func (s *Server) Stop() {
	for _, node := range s.Nodes {
		node.stop()
	}
}

// Restart stops every node, and starts it again with s.Config.
func (s *Server) Restart() {
	s.Stop()
	for i := range s.Nodes {
		s.Nodes[i] = s.open()
	}
}

// URL returns the address of the node whose turn it is.
func (s *Server) URL() string { return s.Nodes[s.turn.Add(1)%uint64(len(s.Nodes))].URL }

// RunJobs runs one round of every node's background work.
func (s *Server) RunJobs() {
	s.tb.Helper()
	for _, node := range s.Nodes {
		require.NoError(s.tb, node.Jobs.Round(context.Background()))
	}
}

// Log returns all that the nodes have logged, at every level.
func (s *Server) Log() string { return s.log.String() }

// Clock stands still until it is advanced.
type Clock struct {
	start   time.Time
	elapsed atomic.Int64
}

// Now returns the time.
func (c *Clock) Now() time.Time { return c.start.Add(time.Duration(c.elapsed.Load())) }

// Advance moves the clock.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }
