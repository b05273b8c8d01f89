package config

// ConsoleSettings is the console part of Config.
type ConsoleSettings struct{}

func (c *Config) defaultConsole() {}

func (c *Config) validateConsole() error { return nil }
