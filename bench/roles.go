//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/labstack/echo/v4"
	"github.com/valkey-io/valkey-go"

	"nearby/internal/app"
	"nearby/internal/config"
	"nearby/internal/heap"
	"nearby/internal/httpapi"
)

// roleVariable makes the program one of the servers that a run compares.
const roleVariable = "BENCH_ROLE"

func playRole(role string) error {
	e := echo.New()
	switch role {
	case "node":
		return playNode(os.Args[1], os.Args[2])
	case "floor":
		body := []byte(os.Args[1])
		e.Any("/*", func(c echo.Context) error {
			if _, err := io.Copy(io.Discard, c.Request().Body); err != nil {
				return err
			}
			return c.JSONBlob(http.StatusOK, body)
		})
	case "usual":
		e.POST("/v1/nearby", usualSearch(os.Args[1], os.Args[2:]))
	}
	return http.ListenAndServe(os.Getenv("NEARBY_LISTEN"), e)
}

type usualHit struct {
	ID       string  `json:"id"`
	Distance float64 `json:"distance_m"`
}

// usualSearch is the handler that most apps would write: check the token, bind
// the body, ask Redis at each radius until the page is full, and encode the answer.
func usualSearch(redisAddr string, radii []string) echo.HandlerFunc {
	client := must(valkey.NewClient(valkey.ClientOption{InitAddress: []string{redisAddr}, DisableCache: true}))
	parser, key := jwt.NewParser(jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired()), []byte(secret)
	return func(c echo.Context) error {
		token := strings.TrimPrefix(c.Request().Header.Get("Authorization"), "Bearer ")
		if _, err := parser.ParseWithClaims(token, new(jwt.RegisteredClaims), func(*jwt.Token) (any, error) { return key, nil }); err != nil {
			return echo.ErrUnauthorized
		}
		var from struct{ Lat, Lon float64 }
		if err := c.Bind(&from); err != nil {
			return err
		}
		var found []valkey.GeoLocation
		for i := 0; i < len(radii) && len(found) < pageSize; i++ {
			search := client.B().Geosearch().Key("people").Fromlonlat(from.Lon, from.Lat).Byradius(must(strconv.ParseFloat(radii[i], 64))).M()
			var err error
			if found, err = client.Do(c.Request().Context(), search.Asc().Count(pageSize).Withdist().Build()).AsGeosearch(); err != nil {
				return err
			}
		}
		hits := make([]usualHit, len(found))
		for i, f := range found {
			hits[i] = usualHit{f.Name, f.Dist}
		}
		return c.JSON(http.StatusOK, map[string][]usualHit{"people": hits})
	}
}

// clockStep is how far SIGUSR1 moves the clock of a node: over half of a lifetime.
const clockStep = 8 * time.Minute

// playNode is nearby serve on a clock that the run can move. It profiles itself,
// if there is a folder for that.
func playNode(settings, profiles string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	heap.Tune()
	var ahead atomic.Int64
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	go func() {
		for range signals {
			ahead.Add(int64(clockStep))
		}
	}()
	c := must(config.Load(settings, func(*config.Config) {}))
	node := must(app.Open(ctx, c, slog.New(slog.NewTextHandler(os.Stderr, nil)), func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }))
	if profiles != "" {
		check(pprof.StartCPUProfile(must(os.Create(filepath.Join(profiles, fmt.Sprintf("node-%d.prof", os.Getpid()))))))
		defer pprof.StopCPUProfile()
	}
	return errors.Join(node.Serve(ctx, must(httpapi.Listen(c.Server))), node.Close())
}
