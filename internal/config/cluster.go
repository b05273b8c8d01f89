package config

import (
	"errors"

	"nearby/internal/valkey"
)

// ClusterSettings is the cluster part of Config.
type ClusterSettings struct {
	Valkey valkey.Config `yaml:"valkey" envPrefix:"VALKEY_"`
	// PostgresURL may hold a password, so it is never read from YAML.
	PostgresURL string `yaml:"-" env:"POSTGRES_URL"`
}

// Clustered reports whether the node keeps its state in Valkey and PostgreSQL.
func (c *Config) Clustered() bool { return c.Valkey.URL != "" && c.PostgresURL != "" }

func (c *Config) defaultCluster() { c.Valkey = valkey.DefaultConfig() }

func (c *Config) validateCluster() error {
	err := c.Valkey.Validate()
	if (c.Valkey.URL == "") != (c.PostgresURL == "") {
		err = errors.Join(err, errors.New("set both NEARBY_VALKEY_URL and NEARBY_POSTGRES_URL for cluster mode, or neither"))
	}
	return err
}
