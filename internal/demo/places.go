package demo

import "context"

func (d *demo) startPlaces(context.Context) error { return nil }
