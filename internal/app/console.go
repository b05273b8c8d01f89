package app

import (
	"context"
	"time"

	"nearby/internal/console"
)

type consoleParts struct{ Console *console.Console }

func (a *App) openConsole(context.Context) error {
	a.Console = console.New(console.Deps{
		Config: a.Config.Console, Staff: a.Staff, Verifier: a.Verifier, DB: a.DB, Keys: a.Keys, Now: a.Now, Log: a.Log,
	})
	a.routes.Console = a.Console
	a.Jobs.Shared(time.Hour, "prune console sessions", a.Console.PruneSessions)
	return nil
}
