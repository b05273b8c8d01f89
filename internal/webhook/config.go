package webhook

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Config says where events go. With no URL, none is kept.
type Config struct {
	URL string `yaml:"url" env:"URL"`
	// Secrets each sign every message, so that one can be replaced with no gap. They are never read from YAML.
	Secrets []string `yaml:"-" env:"SECRET"`
	// Events lists the types to send. Empty means all.
	Events  []Type        `yaml:"events" env:"EVENTS"`
	Timeout time.Duration `yaml:"timeout" env:"TIMEOUT"`
	// Lifetime is how long a message is tried before it is dropped.
	Lifetime time.Duration `yaml:"lifetime" env:"LIFETIME"`
}

// DefaultConfig sends nothing.
func DefaultConfig() Config { return Config{Timeout: 15 * time.Second, Lifetime: 7 * 24 * time.Hour} }

// Validate reports every setting that is wrong.
func (c Config) Validate() error {
	var problems []error
	if c.URL != "" {
		if u, err := url.Parse(c.URL); err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
			problems = append(problems, errors.New("webhooks.url must be an http or https address"))
		}
		_, err := c.keys()
		problems = append(problems, err)
	}
	for _, t := range c.Events {
		if !slices.Contains(Types, t) {
			problems = append(problems, fmt.Errorf("webhooks.events: %q is not one of %v", t, Types))
		}
	}
	if c.Timeout < 100*time.Millisecond || c.Timeout > time.Minute {
		problems = append(problems, errors.New("webhooks.timeout must be from 100ms to 1m"))
	}
	if c.Lifetime < time.Hour || c.Lifetime > 30*24*time.Hour {
		problems = append(problems, errors.New("webhooks.lifetime must be from 1h to 720h"))
	}
	return errors.Join(problems...)
}

var errSecret = errors.New("webhooks.url needs NEARBY_WEBHOOKS_SECRET: whsec_ and then at least 24 random bytes in base64")

func (c Config) keys() (keys [][]byte, err error) {
	const minKeyBytes = 24
	for _, secret := range c.Secrets {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(secret), "whsec_"))
		if err != nil || len(key) < minKeyBytes {
			return nil, errSecret
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, errSecret
	}
	return keys, nil
}
