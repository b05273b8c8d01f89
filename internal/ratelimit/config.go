// Package ratelimit limits how often each person may do each kind of thing.
package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"nearby/internal/fault"
	"nearby/internal/person"
)

// Kind is one of a person's allowances.
type Kind uint8

// The allowances.
const (
	Request Kind = iota
	Move
	Search
	// Protect pays for hiding, blocking, leaving and withdrawing in place of
	// Request, so that a busy app cannot leave its user exposed.
	Protect
	Courier
	// Backend pays for what a service or staff token does in its own name.
	Backend
	NumKinds
)

var names = [NumKinds]string{"requests", "moves", "searches", "protections", "courier_positions", "backend_requests"}

func (k Kind) String() string { return names[k] }

// Limiter keeps the allowances. They belong to the id alone, so nothing that a
// person changes resets them.
type Limiter interface {
	// Spend takes one from each allowance in turn, and fails with fault.Limited
	// at the first that has run out.
	Spend(ctx context.Context, id person.ID, now time.Time, kinds ...Kind) error
	// Tighten makes the person's moves and searches cost more for a while.
	Tighten(ctx context.Context, id person.ID, now time.Time, period time.Duration) error
}

// Limit is a token bucket.
type Limit struct {
	PerMinute float64 `yaml:"per_minute" env:"PER_MINUTE"`
	Burst     int     `yaml:"burst" env:"BURST"`
}

// Config sets the allowances of each person.
type Config struct {
	Requests         Limit `yaml:"requests" envPrefix:"REQUESTS_"`
	Moves            Limit `yaml:"moves" envPrefix:"MOVES_"`
	Searches         Limit `yaml:"searches" envPrefix:"SEARCHES_"`
	Protections      Limit `yaml:"protections" envPrefix:"PROTECTIONS_"`
	CourierPositions Limit `yaml:"courier_positions" envPrefix:"COURIER_POSITIONS_"`
	BackendRequests  Limit `yaml:"backend_requests" envPrefix:"BACKEND_REQUESTS_"`
}

// DefaultConfig leaves room for a phone on a fast train that sends a fix every second.
func DefaultConfig() Config {
	return Config{
		Requests:         Limit{300, 150},
		Moves:            Limit{90, 20},
		Searches:         Limit{60, 60},
		Protections:      Limit{120, 200},
		CourierPositions: Limit{120, 30},
		BackendRequests:  Limit{600_000, 20_000},
	}
}

// Unlimited puts every allowance out of reach, though each is still checked.
func Unlimited() Config {
	l := Limit{1e12, 1e9}
	return Config{l, l, l, l, l, l}
}

// Of returns the limit of one kind.
func (c *Config) Of(k Kind) Limit {
	return *[NumKinds]*Limit{&c.Requests, &c.Moves, &c.Searches, &c.Protections, &c.CourierPositions, &c.BackendRequests}[k]
}

// Cost returns what one use takes from an allowance.
func (c *Config) Cost(k Kind, tightened bool) int {
	const tightenedCost = 4
	if tightened && (k == Move || k == Search) {
		return min(tightenedCost, c.Of(k).Burst)
	}
	return 1
}

// Refusal is the error for an allowance that is short by the given tokens.
func (c *Config) Refusal(k Kind, short float64) error {
	err := fault.New(fault.Limited, "rate_limited", "too many %s; wait and try again", k)
	err.RetryAfter = time.Duration(short / c.Of(k).PerMinute * float64(time.Minute))
	return err
}

// Validate reports every limit that is out of range.
func (c Config) Validate() error {
	var problems []error
	for k := range NumKinds {
		if l := c.Of(k); !(l.PerMinute >= 0.001) || math.IsInf(l.PerMinute, 0) || l.Burst < 1 {
			problems = append(problems, fmt.Errorf("limits.%s needs a per_minute of at least 0.001 and a burst of at least 1", k))
		}
	}
	return errors.Join(problems...)
}
