package staff

import "errors"

// Config sets how much people may report, and how long records are kept.
type Config struct {
	ReportsPerDay int       `yaml:"reports_per_day" env:"REPORTS_PER_DAY"`
	Retention     Retention `yaml:"retention" envPrefix:"RETENTION_"`
}

// DefaultConfig returns the default settings.
func DefaultConfig() Config { return Config{ReportsPerDay: 20, Retention: DefaultRetention()} }

// Validate reports every setting that is out of range.
func (c Config) Validate() error {
	var problem error
	if c.ReportsPerDay < 1 {
		problem = errors.New("staff.reports_per_day must be at least 1")
	}
	return errors.Join(problem, c.Retention.Validate())
}
