package config

import (
	"errors"

	"nearby/internal/couriers"
	"nearby/internal/people"
)

// CouriersSettings is the part of Config for couriers and shake.
type CouriersSettings struct {
	Couriers couriers.Config    `yaml:"couriers" envPrefix:"COURIERS_"`
	Shake    people.ShakeConfig `yaml:"shake" envPrefix:"SHAKE_"`
}

func (c *Config) defaultCouriers() {
	c.Couriers, c.Shake = couriers.DefaultConfig(), people.DefaultShakeConfig()
}

func (c *Config) validateCouriers() error {
	return errors.Join(c.Couriers.Validate(), c.Shake.Validate())
}
