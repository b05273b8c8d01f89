package demo

import "context"

func (d *demo) startAbusers(context.Context) error { return nil }
