package app

import "context"

type placesParts struct{}

func (a *App) openPlaces(context.Context) error { return nil }
