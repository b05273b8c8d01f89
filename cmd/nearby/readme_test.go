//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/testkit/servers"
)

// The commands run as they are written, but for the port and the data folder.
func TestTheREADMEsCommandsWork(t *testing.T) {
	bash := servers.Find(t, "bash")
	servers.Find(t, "curl")
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	bin, data := t.TempDir(), t.TempDir()
	var address string
	shell := func(script string) *exec.Cmd {
		cmd := exec.Command(bash, "-ec", strings.ReplaceAll(script, "localhost:8080", address))
		cmd.Dir, cmd.SysProcAttr = "../..", &syscall.SysProcAttr{Setpgid: true}
		cmd.Env = append(os.Environ(), "GOBIN="+bin, "PATH="+bin+":"+os.Getenv("PATH"), "NEARBY_DATA_DIR="+data)
		return cmd
	}
	serve := func(line string) {
		port, err := servers.FreePort()
		require.NoError(t, err)
		address = fmt.Sprint("127.0.0.1:", port)
		cmd := shell("exec " + line + " --listen " + address)
		cmd.Stdout, cmd.Stderr = new(bytes.Buffer), t.Output()
		require.NoError(t, cmd.Start())
		t.Cleanup(func() {
			assert.NoError(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
			_ = cmd.Wait() // go run reports the interrupt
		})
		require.Eventually(t, func() bool {
			reply, err := http.Get("http://" + address + "/readyz")
			return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
		}, 8*time.Minute, 50*time.Millisecond, line)
	}

	var printed []byte
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(readme, -1) {
		var script string
		run := func() {
			output, err := shell(script).CombinedOutput()
			require.NoError(t, err, "%s\n%s", script, output)
			printed, script = append(printed, output...), ""
		}
		for line := range strings.Lines(string(block[1])) {
			switch command, _, _ := strings.Cut(strings.TrimSpace(line), "  #"); strings.TrimSpace(command) {
			case "go test ./...": // which is running now
			case "go run ./cmd/nearby demo", "nearby serve":
				run()
				serve(command)
			default:
				script += line
			}
		}
		run()
	}
	assert.Regexp(t, `\{"people":\[\{"id":"[\w-]{16}","bucket_m":\d+\}\]\}`, string(printed))
	assert.NotContains(t, string(printed), `"code"`, "a request was refused")
}
