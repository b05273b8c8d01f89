package config

// StaffSettings is the staff part of Config.
type StaffSettings struct{}

func (c *Config) defaultStaff() {}

func (c *Config) validateStaff() error { return nil }
