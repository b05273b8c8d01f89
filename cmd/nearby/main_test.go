//go:build unix

package main

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"nearby": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"start": start, "halt": halt, "use": use, "call": call},
		Setup: func(env *testscript.Env) error {
			env.Values[server{}] = new(server)
			return nil
		},
	})
}

type server struct{ cmd *exec.Cmd }

var serving = regexp.MustCompile(`(?:"url":"|API docs: )(http://[0-9.:]+)["/]`)

// start runs "start serve|demo ARGS..." on a free port, and sets $URL once it
// serves. Its output goes to the file named output.
func start(ts *testscript.TestScript, _ bool, args []string) {
	output, err := os.Create(ts.MkAbs("output"))
	ts.Check(err)
	defer output.Close()
	cmd := exec.Command("nearby", append(args, "--listen", "127.0.0.1:0")...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), []string{"TMPDIR=" + ts.Getenv("TMPDIR"), "GOCOVERDIR=" + ts.Getenv("GOCOVERDIR")}, output, output
	ts.Check(cmd.Start())
	ts.Value(server{}).(*server).cmd = cmd
	ts.Defer(func() {
		_ = cmd.Process.Kill() // it may have been stopped
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if url := serving.FindStringSubmatch(ts.ReadFile("output")); url != nil {
			ts.Setenv("URL", url[1])
			return
		}
	}
	ts.Fatalf("it never served:\n%s", ts.ReadFile("output"))
}

// halt interrupts what start began, which must end with success.
func halt(ts *testscript.TestScript, _ bool, _ []string) {
	cmd := ts.Value(server{}).(*server).cmd
	ts.Check(cmd.Process.Signal(os.Interrupt))
	ts.Check(cmd.Wait())
}

// use puts the last output in $NEARBY_TOKEN.
func use(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Setenv("NEARBY_TOKEN", strings.TrimSpace(ts.ReadFile("stdout")))
}

// call runs "call STATUS METHOD PATH [BODY]" with $NEARBY_TOKEN, and prints the reply.
func call(ts *testscript.TestScript, _ bool, args []string) {
	request, err := http.NewRequest(args[1], ts.Getenv("URL")+args[2], strings.NewReader(strings.Join(args[3:], "")))
	ts.Check(err)
	request.Header.Set("Authorization", "Bearer "+ts.Getenv("NEARBY_TOKEN"))
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	ts.Check(err)
	defer reply.Body.Close()
	_, err = io.Copy(ts.Stdout(), reply.Body)
	ts.Check(err)
	if strconv.Itoa(reply.StatusCode) != args[0] {
		ts.Fatalf("the status is %d", reply.StatusCode)
	}
}
