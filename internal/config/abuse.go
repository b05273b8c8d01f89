package config

import "nearby/internal/abuse"

// AbuseSettings is the abuse part of Config.
type AbuseSettings struct {
	Abuse abuse.Config `yaml:"abuse" envPrefix:"ABUSE_"`
}

func (c *Config) defaultAbuse() { c.Abuse = abuse.DefaultConfig() }

func (c *Config) validateAbuse() error { return c.Abuse.Validate() }
