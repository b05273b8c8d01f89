package importer_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/app"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/httpapi"
	"nearby/internal/importer"
	"nearby/internal/testkit/apptest"
)

const dataVariable = "IMPORTER_TEST_DATA"

// TestServeUntilKilled is the server process of the tests below.
func TestServeUntilKilled(t *testing.T) {
	c := config.Default()
	if c.DataDir = os.Getenv(dataVariable); c.DataDir == "" {
		t.Skip("only another test runs this")
	}
	c.Server.Listen = "127.0.0.1:0"
	_, err := fmt.Scan(&c.Secret, &c.Auth.LocalSecret)
	require.NoError(t, err)
	node, err := app.Open(t.Context(), c, slog.New(slog.DiscardHandler), time.Now)
	require.NoError(t, err)
	listener, err := httpapi.Listen(c.Server)
	require.NoError(t, err)
	fmt.Println(listener.URL())
	orphaned, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	require.NoError(t, node.Serve(orphaned, listener))
}

// killable is a server process on the folder of a stopped test server.
type killable struct {
	*importer.Collection
	process *exec.Cmd
	url     string
}

func startKillable(t *testing.T, s *apptest.Server) *killable {
	s.Stop()
	k := &killable{process: exec.Command(os.Args[0], "-test.run=^TestServeUntilKilled$")}
	k.process.Env = append(os.Environ(), dataVariable+"="+s.Config.DataDir)
	in, err := k.process.StdinPipe()
	require.NoError(t, err)
	out, err := k.process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, k.process.Start())
	t.Cleanup(k.kill)
	_, err = fmt.Fprintln(in, s.Config.Secret, s.Config.Auth.LocalSecret)
	require.NoError(t, err)
	_, err = fmt.Fscanln(bufio.NewReader(out), &k.url)
	require.NoError(t, err)
	k.Collection, err = importer.Connect(k.url, s.Role(authz.Service).Token, "shops", "")
	require.NoError(t, err)
	return k
}

func (k *killable) kill() {
	_ = k.process.Process.Kill() // it may be dead already
	_ = k.process.Wait()
}

// killOnceItHolds kills the server as soon as it shows that many places, and then closes the channel.
func (k *killable) killOnceItHolds(t *testing.T, s *apptest.Server, count int) <-chan struct{} {
	client, err := api.NewClientWithResponses(k.url, api.WithRequestEditorFn(api.Bearer(s.Role(authz.Admin).Token)))
	require.NoError(t, err)
	killed := make(chan struct{})
	go func() {
		defer close(killed)
		defer k.kill()
		for {
			if reply, err := client.GetCollectionWithResponse(t.Context(), "shops"); err != nil || reply.JSON200 != nil && reply.JSON200.Count >= count {
				return
			}
		}
	}()
	return killed
}

func TestKillingTheServer(t *testing.T) {
	plan := planOf(t, city(30000))
	all := collect(t, plan.Places)

	t.Run("loses no acknowledged batch", func(t *testing.T) {
		s := apptest.Start(t)
		server, saved := startKillable(t, s), 0
		killed := server.killOnceItHolds(t, s, 5000)
		err := server.Send(t.Context(), plan, func(rows int) {
			if saved += rows; saved > 20000 {
				<-killed
			}
		})
		require.Error(t, err)
		<-killed
		s.Restart()
		found := download(t, connect(t, s, "shops", ""))
		require.Positive(t, saved)
		require.GreaterOrEqual(t, len(found), saved)
		assert.Equal(t, all[:len(found)], found)
	})

	t.Run("before the commit leaves nothing", func(t *testing.T) {
		s := apptest.Start(t)
		server, staged := startKillable(t, s), 0
		require.Error(t, server.SendWhole(t.Context(), plan, func(rows int) {
			if staged += rows; staged == plan.Valid {
				server.kill()
			}
		}))
		s.Restart()
		s.Person("anyone").Do("GET /v1/places/shops", nil).Refused(404, "no_such_collection")
	})

	t.Run("during the commit leaves everything", func(t *testing.T) {
		s := apptest.Start(t)
		server := startKillable(t, s)
		killed := server.killOnceItHolds(t, s, 1)
		t.Log("the importer said:", server.SendWhole(t.Context(), plan, quietly))
		<-killed
		s.Restart()
		assert.Equal(t, all, download(t, connect(t, s, "shops", "")))
	})
}
