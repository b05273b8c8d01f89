package config

// CouriersSettings is the couriers part of Config.
type CouriersSettings struct{}

func (c *Config) defaultCouriers() {}

func (c *Config) validateCouriers() error { return nil }
