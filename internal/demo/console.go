package demo

import "context"

func (d *demo) startConsole(context.Context) error { return nil }
