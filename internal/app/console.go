package app

import (
	"context"
	"time"

	"nearby/internal/console"
)

func (a *App) openConsole(context.Context) error {
	a.Console = console.New(console.Deps{
		Config: a.Config.Console, Staff: a.Staff, Verifier: a.Verifier, DB: a.DB, Keys: a.Keys, Now: a.Now, Log: a.Log,
	})
	a.Jobs.Shared(time.Hour, "prune console sessions", a.Console.PruneSessions)
	return nil
}
