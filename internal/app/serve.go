package app

import (
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"

	"nearby/internal/httpapi"
)

// Serve answers requests on the listener until ctx ends, then finishes those
// under way. A node serves once.
func (a *App) Serve(ctx context.Context, listener *httpapi.Listener) error {
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { close(a.closing) })
	if private := a.Config.Server; private.MetricsListen != "" {
		private.Listen, private.TLSCert = private.MetricsListen, ""
		group.Go(func() error {
			listener, err := httpapi.Listen(private)
			if err != nil {
				return err
			}
			mux := http.NewServeMux()
			mux.Handle("GET /metrics", a.Metrics.Handler)
			return listener.Serve(ctx, mux)
		})
	}
	if !a.Config.Clustered() {
		group.Go(a.offerBackups(ctx))
	}
	for _, duty := range a.duties {
		group.Go(func() error { return duty(ctx) })
	}
	group.Go(func() error { return listener.Serve(ctx, a.Handler) })
	return group.Wait()
}
