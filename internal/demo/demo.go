// Package demo runs the real server with a simulated city in it.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"nearby/api"
	"nearby/internal/app"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/httpapi"
)

// demo is one run.
type demo struct {
	node *app.App
	url  string
	out  io.Writer
	// backend is the simulated app's own service caller.
	backend authz.Caller
	city    city
	// running holds the server and whatever keeps moving.
	running *errgroup.Group
}

// Run serves until ctx ends. It reads no settings and keeps nothing, so it
// cannot touch a real deployment.
func Run(ctx context.Context, listen string, out io.Writer, log *slog.Logger) (err error) {
	c := config.Default()
	c.Server.Listen = listen
	if err := c.Validate(); err != nil {
		return err
	}
	if c.DataDir, err = os.MkdirTemp("", "nearby-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(c.DataDir)
	d := &demo{out: out}
	if d.node, err = app.Open(ctx, c, log, time.Now); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.node.Close()) }()
	listener, err := httpapi.Listen(c.Server)
	if err != nil {
		return err
	}
	d.url = listener.URL()

	var running context.Context
	d.running, running = errgroup.WithContext(ctx)
	d.running.Go(func() error { return d.node.Serve(running, listener) })
	d.running.Go(func() error { return d.start(running) })
	if err := d.running.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (d *demo) start(ctx context.Context) (err error) {
	if d.backend, err = d.node.Verifier.Verify(ctx, d.token("demo-backend", authz.Service), time.Now()); err != nil {
		return err
	}
	for _, start := range []func(context.Context) error{d.startCity, d.showSearch, d.startPlaces, d.startCourier, d.startAbusers, d.startConsole} {
		if err := start(ctx); err != nil {
			return err
		}
	}
	d.printf("API docs: %s/docs/\n\nServing until Ctrl-C. Nothing is kept.\n", d.url)
	return nil
}

// token returns a token of the demo's own issuer.
func (d *demo) token(subject string, roles authz.Roles) string {
	token, err := authz.Issue(d.node.Config.Auth.LocalSecret, authz.Grant{Subject: subject, Roles: roles, Lifetime: 7 * 24 * time.Hour}, time.Now())
	if err != nil {
		panic(err) // the secret was just made, and the subjects are the demo's own
	}
	return token
}

// client returns a client of the demo's server that sends the token.
func (d *demo) client(token string) *api.ClientWithResponses {
	client, err := api.NewClientWithResponses(d.url, api.WithRequestEditorFn(api.Bearer(token)))
	if err != nil {
		panic(err) // none of these options can fail
	}
	return client
}

// every calls step at each interval until ctx ends. A step that is refused, as
// when staff suspend a simulated person, is tried again at the next.
func (d *demo) every(ctx context.Context, interval time.Duration, step func() error) {
	d.running.Go(func() error {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ctx.Done():
				return nil
			case <-ticks:
				if err := step(); err != nil {
					d.node.Log.Debug("a simulated step was refused", "error", err)
				}
			}
		}
	})
}

func (d *demo) printf(format string, args ...any) { _, _ = fmt.Fprintf(d.out, format, args...) }
