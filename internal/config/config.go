// Package config reads the settings from YAML and the environment, and checks
// them together.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"
	"go.yaml.in/yaml/v3"

	"nearby/internal/authz"
	"nearby/internal/httpapi"
	"nearby/internal/people"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
)

// Config is every setting. A variable's name is NEARBY_, then the prefixes and
// the env tag that lead to its field.
type Config struct {
	// DataDir holds the embedded store, and any secret that is generated.
	DataDir string `yaml:"data_dir" env:"DATA_DIR"`
	// Secret is the master secret. It is never read from YAML.
	Secret   string     `yaml:"-" env:"SECRET"`
	LogLevel slog.Level `yaml:"log_level" env:"LOG_LEVEL"`

	Server    httpapi.Config   `yaml:"server"`
	Auth      authz.Config     `yaml:"auth"`
	Privacy   privacy.Config   `yaml:"privacy" envPrefix:"PRIVACY_"`
	Presence  people.Config    `yaml:"presence" envPrefix:"PRESENCE_"`
	Limits    ratelimit.Config `yaml:"limits" envPrefix:"LIMITS_"`
	Retention Retention        `yaml:"retention" envPrefix:"RETENTION_"`

	ClusterSettings  `yaml:",inline"`
	CouriersSettings `yaml:",inline"`
	AbuseSettings    `yaml:",inline"`
	StaffSettings    `yaml:",inline"`
	ConsoleSettings  `yaml:",inline"`
}

// Retention sets how long ended consents, and deleted bytes, stay in the store.
type Retention struct {
	ConsentProofDays int           `yaml:"consent_proof_days" env:"CONSENT_PROOF_DAYS"`
	CompactEvery     time.Duration `yaml:"compact_every" env:"COMPACT_EVERY"`
}

// Default returns the settings of a server with no configuration.
func Default() Config {
	c := Config{
		DataDir: "nearby-data", Server: httpapi.DefaultConfig(), Auth: authz.DefaultConfig(), Privacy: privacy.DefaultConfig(),
		Presence: people.DefaultConfig(), Limits: ratelimit.DefaultConfig(),
		Retention: Retention{ConsentProofDays: 3 * 365, CompactEvery: 24 * time.Hour},
	}
	c.defaultCluster()
	c.defaultCouriers()
	c.defaultAbuse()
	c.defaultStaff()
	c.defaultConsole()
	return c
}

// Load returns the defaults, overridden by the file if one is named, then by the
// environment, then by override. It reports every problem at once.
func Load(file string, override func(*Config)) (Config, error) {
	c := Default()
	var problems []error
	if file != "" {
		problems = append(problems, c.readFile(file))
	}
	problems = append(problems, c.readEnvironment())
	override(&c)
	if err := errors.Join(append(problems, c.Validate())...); err != nil {
		return Config{}, fmt.Errorf("the settings are not valid:\n%w", err)
	}
	return c, nil
}

// goNames matches the parts of the decoder's errors that mean nothing to an operator.
var goNames = regexp.MustCompile(`not found in type \S+`)

func (c *Config) readFile(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	dataDir := c.DataDir
	c.DataDir = ""
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err = decoder.Decode(c); err == nil && !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		err = errors.New("there is more than one YAML document")
	}
	paths := []*string{&c.DataDir, &c.Server.TLSCert, &c.Server.TLSKey, &c.Valkey.CAFile}
	for i := range c.Privacy.Areas {
		paths = append(paths, &c.Privacy.Areas[i].File)
	}
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(filepath.Dir(file), *path)
		}
	}
	if c.DataDir == "" {
		c.DataDir = dataDir
	}
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("%s: %s", file, goNames.ReplaceAllString(err.Error(), "is not a setting"))
}

// readEnvironment takes one variable at a time, so that an error can name it.
func (c *Config) readEnvironment() (problems error) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(name, "NEARBY_") {
			continue
		}
		err := env.ParseWithOptions(c, env.Options{Prefix: "NEARBY_", Environment: map[string]string{name: value}})
		if all, ok := errors.AsType[env.AggregateError](err); ok {
			if parse, ok := errors.AsType[env.ParseError](all.Errors[0]); ok {
				err = parse.Err
			}
			problems = errors.Join(problems, fmt.Errorf("%s: %w", name, err))
		}
	}
	return problems
}

// Validate reports every setting that is wrong.
func (c *Config) Validate() error {
	problems := []error{
		c.Server.Validate(), c.Auth.Validate(), c.Privacy.Validate(), c.Presence.Validate(), c.Limits.Validate(),
		c.validateCluster(), c.validateCouriers(), c.validateAbuse(), c.validateStaff(), c.validateConsole(),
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
