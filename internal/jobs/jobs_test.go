package jobs

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/metrics"
	"nearby/internal/store/bolt"
)

func TestASharedJobRunsOncePerPeriodAndAgainIfItsNodeFails(t *testing.T) {
	db, err := bolt.Open(filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	defer db.Close()
	now, runs := time.Now(), 0
	var outcome error
	// Each round is a new node, as after a restart.
	round := func(after time.Duration) int {
		now = now.Add(after)
		r := NewRunner(db, func() time.Time { return now }, slog.New(slog.DiscardHandler), metrics.New())
		r.Shared(24*time.Hour, "tidy", func(context.Context) error { runs++; return outcome })
		_ = r.Round(t.Context())
		return runs
	}
	assert.Equal(t, 0, round(0))
	assert.Equal(t, 1, round(24*time.Hour))
	assert.Equal(t, 1, round(23*time.Hour))
	outcome = errors.New("the node died")
	assert.Equal(t, 2, round(time.Hour))
	outcome = nil
	assert.Equal(t, 2, round(lease/2), "its lease still runs")
	assert.Equal(t, 3, round(lease/2))
	assert.Equal(t, 4, round(-365*24*time.Hour), "a clock that steps back does not stop it")
}
