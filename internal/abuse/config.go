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
		TightenFor: 15 * time.Minute,
		ManyBlocks: Threshold{5, 24 * time.Hour}, ManyReports: Threshold{3, 7 * 24 * time.Hour},
	}
}

// Validate reports every setting that is out of range.
func (c Config) Validate() error {
	return errors.Join(
		between("tighten_for", c.TightenFor, time.Second, 24*time.Hour),
		c.ManyBlocks.check("many_blocks", 1000, 90*24*time.Hour),
		c.ManyReports.check("many_reports", 1000, 90*24*time.Hour),
	)
}

func (t Threshold) check(name string, most int, longest time.Duration) error {
	return errors.Join(between(name+".count", t.Count, 1, most), between(name+".window", t.Window, time.Minute, longest))
}

func between[T ~int | ~int64 | ~float64](name string, value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return fmt.Errorf("abuse.%s must be from %v to %v, not %v", name, least, most, value)
}
