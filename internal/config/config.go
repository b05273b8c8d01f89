// Package config reads the settings from YAML and the environment, and checks
// them together.
package config

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/console"
	"nearby/internal/couriers"
	"nearby/internal/httpapi"
	"nearby/internal/people"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/staff"
	"nearby/internal/valkey"
	"nearby/internal/webhook"
)

// Config is every setting. A variable's name is NEARBY_, then the prefixes and
// the env tag that lead to its field.
type Config struct {
	// DataDir holds the embedded store, and any secret that is generated.
	DataDir string `yaml:"data_dir" env:"DATA_DIR"`
	// Secret is the master secret. It is never read from YAML.
	Secret   string     `yaml:"-" env:"SECRET"`
	LogLevel slog.Level `yaml:"log_level" env:"LOG_LEVEL"`

	Server    httpapi.Config     `yaml:"server"`
	Auth      authz.Config       `yaml:"auth"`
	Privacy   privacy.Config     `yaml:"privacy" envPrefix:"PRIVACY_"`
	Presence  people.Config      `yaml:"presence" envPrefix:"PRESENCE_"`
	Limits    ratelimit.Config   `yaml:"limits" envPrefix:"LIMITS_"`
	Retention Retention          `yaml:"retention" envPrefix:"RETENTION_"`
	Abuse     abuse.Config       `yaml:"abuse" envPrefix:"ABUSE_"`
	Staff     staff.Config       `yaml:"staff" envPrefix:"STAFF_"`
	Webhooks  webhook.Config     `yaml:"webhooks" envPrefix:"WEBHOOKS_"`
	Console   console.Config     `yaml:"console" envPrefix:"CONSOLE_"`
	Couriers  couriers.Config    `yaml:"couriers" envPrefix:"COURIERS_"`
	Shake     people.ShakeConfig `yaml:"shake" envPrefix:"SHAKE_"`

	Valkey valkey.Config `yaml:"valkey" envPrefix:"VALKEY_"`
	// PostgresURL may hold a password, so it is never read from YAML.
	PostgresURL string `yaml:"-" env:"POSTGRES_URL"`
}

// Retention sets how long ended consents, and deleted bytes, stay in the store.
type Retention struct {
	ConsentProofDays int           `yaml:"consent_proof_days" env:"CONSENT_PROOF_DAYS"`
	CompactEvery     time.Duration `yaml:"compact_every" env:"COMPACT_EVERY"`
}

// Default returns the settings of a server with no configuration.
func Default() Config {
	return Config{
		DataDir: "nearby-data", Server: httpapi.DefaultConfig(), Auth: authz.DefaultConfig(), Privacy: privacy.DefaultConfig(),
		Presence: people.DefaultConfig(), Limits: ratelimit.DefaultConfig(),
		Retention: Retention{ConsentProofDays: 3 * 365, CompactEvery: 24 * time.Hour},
		Abuse:     abuse.DefaultConfig(), Staff: staff.DefaultConfig(), Webhooks: webhook.DefaultConfig(), Console: console.DefaultConfig(),
		Couriers: couriers.DefaultConfig(), Shake: people.DefaultShakeConfig(), Valkey: valkey.DefaultConfig(),
	}
}

// Clustered reports whether the node keeps its state in Valkey and PostgreSQL.
func (c *Config) Clustered() bool { return c.Valkey.URL != "" && c.PostgresURL != "" }

// Validate reports every setting that is wrong.
func (c *Config) Validate() error {
	problems := []error{
		c.Server.Validate(), c.Auth.Validate(), c.Privacy.Validate(), c.Presence.Validate(), c.Limits.Validate(),
		c.Abuse.Validate(), c.Staff.Validate(), c.Webhooks.Validate(), c.Console.Validate(),
		c.Couriers.Validate(), c.Shake.Validate(), c.Valkey.Validate(),
	}
	if (c.Valkey.URL == "") != (c.PostgresURL == "") {
		problems = append(problems, errors.New("set both NEARBY_VALKEY_URL and NEARBY_POSTGRES_URL for cluster mode, or neither"))
	}
	if c.Secret != "" && len(c.Secret) < privacy.MinSecretLength {
		problems = append(problems, fmt.Errorf("NEARBY_SECRET must be at least %d characters", privacy.MinSecretLength))
	}
	if days := c.Retention.ConsentProofDays; days < 1 || days > 36500 {
		problems = append(problems, errors.New("retention.consent_proof_days must be from 1 to 36500"))
	}
	if every := c.Retention.CompactEvery; every < time.Second || every > 30*24*time.Hour {
		problems = append(problems, errors.New("retention.compact_every must be from 1s to 720h"))
	}
	return errors.Join(problems...)
}
