package app

import (
	"context"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
)

type abuseParts struct {
	Abuse *abuse.Monitor
	// abuseStates is this node's memory, unless the backend sets it first.
	abuseStates abuse.States
}

func (a *App) openAbuse(context.Context) error {
	a.Abuse = new(abuse.Monitor)
	return nil
}

func (a *App) monitor() people.Monitor { return unmonitored{} }

type unmonitored struct{}

func (unmonitored) Moved(context.Context, people.Move) (bool, error)               { return false, nil }
func (unmonitored) Mocked(person.ID, time.Time)                                    {}
func (unmonitored) Searched(person.ID, privacy.Cloaked, []presence.Hit, time.Time) {}
