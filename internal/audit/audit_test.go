package audit

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/privacy"
)

func failures(r *Report) (names []string) {
	for _, c := range r.Checks {
		if !c.Passed {
			names = append(names, c.Name)
		}
	}
	return names
}

func TestSmallSeededAudit(t *testing.T) {
	// A real deployment's settings must not reach the throwaway server, which leaves nothing behind.
	t.Setenv("NEARBY_VALKEY_URL", "not a URL")
	t.Setenv("NEARBY_POSTGRES_URL", "not a URL")
	t.Setenv("NEARBY_SECRET", "short")
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)

	r, err := Run(t.Context(), Options{Privacy: privacy.DefaultConfig(), Homes: minHomes, Targets: minTargets, Seed: 1})
	require.NoError(t, err)
	require.Empty(t, failures(r))
	require.True(t, r.Passed)
	require.Len(t, r.Recovered, 4)
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	require.Empty(t, left)

	median := map[string]float64{}
	for _, s := range r.Schemes {
		require.Len(t, s.Results, len(r.Methods))
		for method, result := range s.Results {
			median[s.ID+" "+method] = result.Median
		}
	}
	for fall, within := range map[string]float64{
		"true_distance trilateration": 1, "true_buckets bucket_edge": 1, "true_buckets radius_filter": 1, "true_buckets list_order": 3,
		"fresh_noise redraw": 80, "fresh_noise averaging": 20, "noise_then_grid averaging": 20,
		"fixed_offset known_places": 15, "fixed_offset six_walks_commute": 15, "grid_750m flicker": 115,
	} {
		require.Contains(t, median, fall)
		require.Less(t, median[fall], within, fall)
	}
	require.Equal(t, "trained", r.Nearby().Results["six_walks_near_places"].Estimator)
	require.Less(t, median["nearby flicker"], median["nearby averaging"]-30, "the best estimator must beat a plain mean")

	var text, page, data strings.Builder
	require.NoError(t, r.WriteTable(&text))
	require.NoError(t, r.WriteHTML(&page))
	require.NoError(t, r.WriteJSON(&data))
	for _, m := range r.Methods {
		require.Contains(t, text.String(), m.Name)
		require.Contains(t, page.String(), m.Name)
	}
	require.NotRegexp(t, `https?:|src=|href=|<script|ZgotmplZ|NaN`, page.String())
	var back Report
	require.NoError(t, json.Unmarshal([]byte(data.String()), &back))
	require.Equal(t, r.Checks, back.Checks)

	// A server that measured from anything but the cloaked point would lead a probe elsewhere.
	r.Checks, r.Recovered["bucket_edge"] = nil, 300
	r.judge()
	require.Equal(t, []string{"Bucket-edge search ends on the cloaked point"}, failures(r))
}

func TestWeakCloakFails(t *testing.T) {
	weak := privacy.DefaultConfig()
	weak.Shift, weak.Cell, weak.Jitter = 40, 150, 30
	o := Options{Privacy: weak, Homes: 40, Targets: 2, Seed: 1}
	_, err := Run(t.Context(), o)
	for _, refused := range []string{"shift_sigma_m", "homes", "targets"} {
		require.ErrorContains(t, err, refused)
	}

	r, err := newAuditor(o).run(t.Context())
	require.NoError(t, err)
	require.False(t, r.Passed)
	require.Subset(t, failures(r), []string{"Bucket-edge search", "Six regular walks", "Worst-off group", "Homes found within 50 m"})
	require.Contains(t, r.Verdict(), "Failed")
}

func TestProbesCopeWithOtherSettings(t *testing.T) {
	for name, change := range map[string]func(*privacy.Config){
		"one short bucket": func(c *privacy.Config) { c.BucketEdges = []geo.Meters{300} },
		"the longest":      func(c *privacy.Config) { c.BucketEdges = []geo.Meters{1609, 500_000} },
		"a larger cloak":   func(c *privacy.Config) { c.Shift, c.Cell, c.Jitter = 1700, 4000, 1400 },
	} {
		cfg := privacy.DefaultConfig()
		change(&cfg)
		a := newAuditor(Options{Privacy: cfg, Homes: 1, Targets: 1, Seed: 1})
		r := a.newReport()
		require.NoError(t, a.probe(t.Context(), r), name)
		require.GreaterOrEqual(t, len(r.Recovered), 3)
		for method, miss := range r.Recovered {
			require.LessOrEqual(t, miss, float64(recoveryCeiling), "%s, %s", name, method)
		}
	}
}

func TestSeedDecidesTheLongRunFigures(t *testing.T) {
	figures := func(seed uint64) []Scheme {
		a := newAuditor(Options{Privacy: privacy.DefaultConfig(), Homes: 10, Seed: seed})
		r := a.newReport()
		require.NoError(t, a.keepVigils(t.Context(), r))
		return r.Schemes
	}
	first := figures(7)
	require.Equal(t, first, figures(7))
	require.NotEqual(t, first, figures(8))
}

func TestAuditStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Run(ctx, Options{
		Privacy: privacy.DefaultConfig(), Homes: minHomes, Targets: minTargets,
		Progress: func(string, int) func() { return cancel },
	})
	require.ErrorIs(t, err, context.Canceled)
}
