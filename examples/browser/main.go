// Command browser serves an example page, and a throwaway Nearby for it to call.
// The part to copy is page/nearby.js.
package main

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"nearby/internal/app"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/httpapi"
)

//go:embed page
var files embed.FS

func main() {
	port := flag.Int("port", 8081, "the page's port on localhost")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *port, func(url string) { fmt.Printf("Open %s in two tabs. Each tab is one person.\n", url) })
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, port int, ready func(url string)) (err error) {
	c := config.Default()
	c.Server.Listen = fmt.Sprintf("127.0.0.1:%d", port)
	page, err := httpapi.Listen(c.Server)
	if err != nil {
		return fmt.Errorf("port %d cannot be opened; choose another with -port", port)
	}
	// The page calls Nearby from another origin, as an app's would.
	url := fmt.Sprintf("http://localhost:%d", page.Addr().(*net.TCPAddr).Port)
	c.Server.Listen, c.Server.CORSOrigins = "127.0.0.1:0", []string{url, page.URL()}
	if c.DataDir, err = os.MkdirTemp("", "nearby-example-"); err != nil {
		return err
	}
	defer os.RemoveAll(c.DataDir)
	node, err := app.Open(ctx, c, slog.Default(), time.Now)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.Close()) }()
	api, err := httpapi.Listen(c.Server)
	if err != nil {
		return err
	}
	ready(url)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return node.Serve(ctx, api) })
	group.Go(func() error { return page.Serve(ctx, site(api.URL(), node.Config.Auth.LocalSecret)) })
	return group.Wait()
}

// site stands in for an app's own backend. Its sign-in makes a new person each
// time, where a real one hands out its identity provider's token.
func site(server, secret string) http.Handler {
	page, _ := fs.Sub(files, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("POST /sign-in", func(w http.ResponseWriter, _ *http.Request) {
		token, err := authz.Issue(secret, authz.Grant{Subject: rand.Text(), Lifetime: 24 * time.Hour}, time.Now())
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"server": server, "token": token}) // the client may have gone
	})
	return mux
}
