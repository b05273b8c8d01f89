package app

import (
	"context"

	"nearby/internal/fanout"
)

type couriersParts struct {
	// hub is in memory unless the backend has set another.
	hub fanout.Hub
}

func (a *App) openCouriers(context.Context) error {
	if a.hub == nil {
		a.hub = new(fanout.Memory)
	}
	return nil
}
