package couriers

import (
	"errors"
	"fmt"
	"time"

	"nearby/internal/geo"
)

// Config sets how couriers and their shares behave.
type Config struct {
	// Lifetime is how long a courier stays after their last position.
	Lifetime time.Duration `yaml:"lifetime" env:"LIFETIME"`
	// MaxAccuracy is the widest accuracy radius that a courier's fix may claim.
	MaxAccuracy geo.Meters `yaml:"max_accuracy_m" env:"MAX_ACCURACY_M"`
	// MaxShareLength is the longest that a share can be granted for.
	MaxShareLength time.Duration `yaml:"max_share_length" env:"MAX_SHARE_LENGTH"`
	// MaxLiveShares is the most live shares that one person can be a side of.
	MaxLiveShares int `yaml:"max_live_shares" env:"MAX_LIVE_SHARES"`
	// ShareRetention is how long a share stays on record after its expiry time.
	ShareRetention time.Duration `yaml:"share_retention" env:"SHARE_RETENTION"`
}

// DefaultConfig returns the default settings.
func DefaultConfig() Config {
	return Config{
		Lifetime: 2 * time.Minute, MaxAccuracy: 1000,
		MaxShareLength: 4 * time.Hour, MaxLiveShares: 20, ShareRetention: 7 * 24 * time.Hour,
	}
}

// Validate reports every setting that is out of range.
func (c Config) Validate() error {
	return errors.Join(
		between("lifetime", c.Lifetime, time.Second, time.Hour),
		// Phones in approximate-location mode claim 2 km and up.
		between("max_accuracy_m", c.MaxAccuracy, 10, 1999),
		between("max_share_length", c.MaxShareLength, time.Minute, 24*time.Hour),
		between("max_live_shares", c.MaxLiveShares, 1, 1000),
		between("share_retention", c.ShareRetention, 0, 365*24*time.Hour),
	)
}

func between[T ~int | ~int64 | ~float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("couriers.%s must be from %v to %v", name, low, high)
}
