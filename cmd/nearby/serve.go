package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"nearby/internal/app"
	"nearby/internal/clock"
	"nearby/internal/config"
	"nearby/internal/demo"
	"nearby/internal/heap"
	"nearby/internal/httpapi"
)

type serveCmd struct {
	settings
	Listen string `help:"The address to listen on (default: 127.0.0.1:8080)." placeholder:"ADDR"`
}

func (s *serveCmd) Run(ctx context.Context) (err error) {
	c, err := s.load(func(c *config.Config) { c.Server.Listen = cmp.Or(s.Listen, c.Server.Listen) })
	if err != nil {
		return err
	}
	heap.Tune()
	log, steady := newLog(c.LogLevel), clock.New()
	node, err := app.Open(ctx, c, log, steady.Now)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.Close()) }()
	node.Metrics.Gauge("nearby_clock_refused_seconds", "How far the system clock is ahead of the server's own time, after too large a step.",
		func() int64 { return int64(steady.Refused() / time.Second) })
	go steady.Watch(ctx, log)
	listener, err := httpapi.Listen(c.Server)
	if err != nil {
		return err
	}
	log.Info("serving", "url", listener.URL(), "version", version, "cluster", c.Clustered(), "issuers", node.Verifier.Issuers())
	defer log.Info("stopped")
	return node.Serve(ctx, listener)
}

func newLog(level slog.Level) *slog.Logger {
	return slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
}

type demoCmd struct {
	Listen string `help:"The address to listen on." default:"127.0.0.1:8080" placeholder:"ADDR"`
}

func (d *demoCmd) Run(ctx context.Context) error {
	return demo.Run(ctx, d.Listen, os.Stdout, newLog(slog.LevelWarn))
}
