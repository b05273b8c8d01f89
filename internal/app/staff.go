package app

import (
	"context"
	"time"

	"nearby/internal/person"
)

type staffParts struct{}

func (a *App) openStats(context.Context) error { return nil }

func (a *App) active() func(person.ID, time.Time) { return func(person.ID, time.Time) {} }

func (a *App) openStaff(context.Context) error { return nil }
