package demo

import "context"

func (d *demo) startCourier(context.Context) error { return nil }
