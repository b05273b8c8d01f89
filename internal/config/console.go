package config

import "nearby/internal/console"

// ConsoleSettings is the console part of Config.
type ConsoleSettings struct {
	Console console.Config `yaml:"console" envPrefix:"CONSOLE_"`
}

func (c *Config) defaultConsole() { c.Console = console.DefaultConfig() }

func (c *Config) validateConsole() error { return c.Console.Validate() }
