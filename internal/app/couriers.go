package app

import "context"

type couriersParts struct{}

func (a *App) openCouriers(context.Context) error { return nil }
