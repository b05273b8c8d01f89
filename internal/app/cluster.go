package app

import "context"

type clusterParts struct{}

func (a *App) openCluster(context.Context) error { return nil }
