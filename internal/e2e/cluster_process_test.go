package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/app"
	"nearby/internal/config"
	"nearby/internal/httpapi"
	"nearby/internal/ratelimit"
	"nearby/internal/testkit/apptest"
)

// beNode makes the test binary a node, so that a test has one that it can really kill.
const beNode = "E2E_BE_A_NODE"

func init() {
	if os.Getenv(beNode) != "" {
		fmt.Fprintln(os.Stderr, serveUntilStdinCloses())
		os.Exit(1)
	}
}

func serveUntilStdinCloses() error {
	c, err := config.Load("", func(c *config.Config) {
		c.Server.Listen, c.Limits, c.Abuse.ObserveOnly = "127.0.0.1:0", ratelimit.Unlimited(), true
	})
	if err != nil {
		return err
	}
	node, err := app.Open(context.Background(), c, slog.New(slog.DiscardHandler), time.Now)
	if err != nil {
		return err
	}
	listener, err := httpapi.Listen(c.Server)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	fmt.Println(listener.URL())
	return node.Serve(ctx, listener)
}

func startNodeProcess(t *testing.T, env ...string) (url string, kill func()) {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(append(os.Environ(), beNode+"=1"), env...), os.Stderr
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	t.Cleanup(kill)
	url, err = bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(url), kill
}

// send makes a request that may fail. Its status is zero if there was no answer.
func send(url, token, call string, body object) (status int, reply []byte) {
	method, path, _ := strings.Cut(call, " ")
	var text []byte
	if body != nil {
		text, _ = json.Marshal(body)
	}
	request, _ := http.NewRequest(method, url+path, bytes.NewReader(text))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := apptest.HTTP.Do(request)
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	if reply, err = io.ReadAll(response.Body); err != nil {
		return 0, nil
	}
	return response.StatusCode, reply
}
