package config

// AbuseSettings is the abuse part of Config.
type AbuseSettings struct{}

func (c *Config) defaultAbuse() {}

func (c *Config) validateAbuse() error { return nil }
