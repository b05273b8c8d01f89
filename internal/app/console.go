package app

import (
	"context"
	"net/http"
)

type consoleParts struct{}

func (a *App) openConsole(context.Context) error {
	a.routes.Console = http.NotFoundHandler()
	return nil
}
