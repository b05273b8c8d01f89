package config

import (
	"errors"

	"nearby/internal/staff"
	"nearby/internal/webhook"
)

// StaffSettings is the staff part of Config.
type StaffSettings struct {
	Staff    staff.Config   `yaml:"staff" envPrefix:"STAFF_"`
	Webhooks webhook.Config `yaml:"webhooks" envPrefix:"WEBHOOKS_"`
}

func (c *Config) defaultStaff() { c.Staff, c.Webhooks = staff.DefaultConfig(), webhook.DefaultConfig() }

func (c *Config) validateStaff() error { return errors.Join(c.Staff.Validate(), c.Webhooks.Validate()) }
