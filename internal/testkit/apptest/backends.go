package apptest

import "testing"

// Each runs a test against every backend. Together, such tests are the contract
// that all backends keep.
func Each(t *testing.T, test func(*testing.T, *Server), options ...Option) {
	t.Helper()
	t.Run("embedded", func(t *testing.T) { test(t, Start(t, options...)) })
}
