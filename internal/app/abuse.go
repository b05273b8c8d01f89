package app

import (
	"context"
	"time"

	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
)

type abuseParts struct{}

func (a *App) openAbuse(context.Context) error { return nil }

func (a *App) monitor() people.Monitor { return unmonitored{} }

type unmonitored struct{}

func (unmonitored) Moved(context.Context, people.Move) (bool, error)               { return false, nil }
func (unmonitored) Mocked(person.ID, time.Time)                                    {}
func (unmonitored) Searched(person.ID, privacy.Cloaked, []presence.Hit, time.Time) {}
