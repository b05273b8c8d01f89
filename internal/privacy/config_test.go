package privacy

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
	"nearby/internal/geo"
)

func TestValidateNamesEveryProblem(t *testing.T) {
	require.NoError(t, DefaultConfig().Validate())
	err := Config{
		Shift: 169, Cell: geo.Meters(math.NaN()), Jitter: 1e9, WideScale: 1,
		Areas: []AreaFile{{Rule: "standard", Datum: "mars"}},
	}.Validate()
	for _, name := range []string{
		"shift_sigma_m", "cell_m", "jitter_sigma_m", "wide_scale", "bucket_edges_m",
		"areas[0].file", "areas[0].rule", "areas[0].datum",
	} {
		require.ErrorContains(t, err, name)
	}
	for _, edges := range [][]geo.Meters{{99}, {500.5}, {500, 500}, {1000, 500}, {500_001}, {geo.Meters(math.NaN())}} {
		cfg := DefaultConfig()
		cfg.BucketEdges = edges
		require.ErrorContains(t, cfg.Validate(), "bucket_edges_m", "%v", edges)
	}
}

func TestCloakIDChangesExactlyWhenCloaksDo(t *testing.T) {
	keys, f := testKeys(t, "k"), FixAt(geo.Wrap(40, -74))
	points := func(cfg Config) (all [50]Cloaked) {
		c := NewCloak(keys, cfg)
		for n := range all {
			all[n] = c.Person(testID(n), f, Wide)
		}
		return all
	}
	for i, change := range []func(*Config){
		func(c *Config) { c.Shift += 100 },
		func(c *Config) { c.Cell++ },
		func(c *Config) { c.Jitter += 100 },
		func(c *Config) { c.WideScale++ },
		func(c *Config) { c.BucketEdges = []geo.Meters{1000} },
		func(c *Config) { c.Areas = []AreaFile{{File: "a", Rule: RuleOff}} },
	} {
		cfg := DefaultConfig()
		change(&cfg)
		require.Equal(t, points(cfg) == points(DefaultConfig()), cfg.CloakID() == DefaultConfig().CloakID(), "change %d", i)
	}
}

func TestBuckets(t *testing.T) {
	b := DefaultConfig().Buckets()
	for distance, want := range map[geo.Meters]geo.Meters{0: 500, 500: 500, 500.01: 1000, 1000: 1000, 1999: 2000, 5000: 5000} {
		require.Equal(t, want, b.Of(distance.Rank()))
		radius, err := b.Radius(&distance)
		require.NoError(t, err)
		require.Equal(t, want, radius)
	}
	radius, err := b.Radius(nil)
	require.NoError(t, err)
	require.EqualValues(t, 5000, radius)
	for _, bad := range []geo.Meters{-1, 5000.01, geo.Meters(math.NaN()), geo.Meters(math.Inf(1))} {
		_, err := b.Radius(&bad)
		require.Error(t, err)
		require.Equal(t, "radius_m", fault.From(err).Field)
	}
}
