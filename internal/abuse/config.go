package abuse

import (
	"errors"
	"fmt"
	"time"
)

// Config sets what raises a signal, and what follows from one.
type Config struct {
	// ObserveOnly raises signals as usual, but holds no move and tightens no limit.
	ObserveOnly bool `yaml:"observe_only" env:"OBSERVE_ONLY"`
	// TightenFor is how long moves and searches cost more after a signal.
	TightenFor time.Duration `yaml:"tighten_for" env:"TIGHTEN_FOR"`
	// RepeatAfter is the least time between two signals of one kind for one person.
	RepeatAfter time.Duration `yaml:"repeat_after" env:"REPEAT_AFTER"`

	// MaxSpeedKMH is faster than anyone travels.
	MaxSpeedKMH float64 `yaml:"max_speed_kmh" env:"MAX_SPEED_KMH"`
	// HopSpeedKMH is faster than anyone travels while turning sharply.
	HopSpeedKMH float64 `yaml:"hop_speed_kmh" env:"HOP_SPEED_KMH"`
	// HoldBeyondKM is how far past the possible a move must go to be held.
	HoldBeyondKM float64 `yaml:"hold_beyond_km" env:"HOLD_BEYOND_KM"`
	// GlitchKM is how far a phone at rest may jump by itself.
	GlitchKM float64 `yaml:"glitch_km" env:"GLITCH_KM"`

	// ImpossibleTravel counts jumps longer than a glitch.
	ImpossibleTravel Threshold `yaml:"impossible_travel" envPrefix:"IMPOSSIBLE_TRAVEL_"`
	// Probing counts hops that a search follows.
	Probing Threshold `yaml:"probing" envPrefix:"PROBING_"`
	// Circling counts the accounts that hop around one person.
	Circling Threshold `yaml:"circling" envPrefix:"CIRCLING_"`
	// Scraping counts the different people in one person's results.
	Scraping Threshold `yaml:"scraping" envPrefix:"SCRAPING_"`
	// MockedFixes counts fixes that the phone said were simulated.
	MockedFixes Threshold `yaml:"mocked_fixes" envPrefix:"MOCKED_FIXES_"`
	// ManyBlocks and ManyReports count the different people who block, or report, one person.
	ManyBlocks  Threshold `yaml:"many_blocks" envPrefix:"MANY_BLOCKS_"`
	ManyReports Threshold `yaml:"many_reports" envPrefix:"MANY_REPORTS_"`
}

// Threshold is met by Count events within Window.
type Threshold struct {
	Count  int           `yaml:"count" env:"COUNT"`
	Window time.Duration `yaml:"window" env:"WINDOW"`
}

// DefaultConfig returns the default settings.
func DefaultConfig() Config {
	return Config{
		TightenFor: 15 * time.Minute, RepeatAfter: 10 * time.Minute,
		MaxSpeedKMH: 1400, HopSpeedKMH: 90, HoldBeyondKM: 10, GlitchKM: 200,

		ImpossibleTravel: Threshold{3, 10 * time.Minute},
		Probing:          Threshold{5, 5 * time.Minute},
		Circling:         Threshold{3, 5 * time.Minute},
		Scraping:         Threshold{3000, 10 * time.Minute},
		MockedFixes:      Threshold{3, 10 * time.Minute},
		ManyBlocks:       Threshold{5, 24 * time.Hour},
		ManyReports:      Threshold{3, 7 * 24 * time.Hour},
	}
}

// Validate reports every setting that is out of range.
func (c Config) Validate() error {
	const quarter = 90 * 24 * time.Hour
	return errors.Join(
		between("tighten_for", c.TightenFor, time.Second, 24*time.Hour),
		between("repeat_after", c.RepeatAfter, time.Second, time.Hour),
		between("max_speed_kmh", c.MaxSpeedKMH, 100, 100_000),
		between("hop_speed_kmh", c.HopSpeedKMH, 10, 100_000),
		between("hold_beyond_km", c.HoldBeyondKM, 1, 20_000),
		between("glitch_km", c.GlitchKM, 1, 20_000),
		c.ImpossibleTravel.check("impossible_travel", 2, 1000, time.Hour),
		c.Probing.check("probing", 2, 1000, time.Hour),
		c.Circling.check("circling", 2, maxWatchers, time.Hour),
		c.Scraping.check("scraping", 10, 10_000_000, time.Hour),
		c.MockedFixes.check("mocked_fixes", 1, 10_000, time.Hour),
		c.ManyBlocks.check("many_blocks", 1, 1000, quarter),
		c.ManyReports.check("many_reports", 1, 1000, quarter),
	)
}

func (t Threshold) check(name string, least, most int, longest time.Duration) error {
	return errors.Join(between(name+".count", t.Count, least, most), between(name+".window", t.Window, time.Minute, longest))
}

func between[T ~int | ~int64 | ~float64](name string, value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return fmt.Errorf("abuse.%s must be from %v to %v, not %v", name, least, most, value)
}
