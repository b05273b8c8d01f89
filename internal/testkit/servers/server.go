package servers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

const (
	startTimeout = time.Minute
	stopTimeout  = 20 * time.Second
	portAttempts = 3
)

// server is a program that keeps its folder and port from one run to the next.
// Its methods are for one goroutine at a time.
type server struct {
	dir  string
	port int
	// command returns the command for one run.
	command func() *exec.Cmd
	// ready is what the program logs once it serves. The log is watched, and not
	// the port, because another program may have taken that.
	ready string
	// stop ends the program in good order, and crash ends it at once.
	stop, crash syscall.Signal

	process *os.Process
	exited  chan struct{}
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort() (int, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port, nil
}

// Addr returns the server's host and port.
func (s *server) Addr() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port)) }

// Dir returns the folder that holds the server's files and its log, server.log.
func (s *server) Dir() string { return s.dir }

// PID returns the id of the server's main process, or 0 while it is stopped.
func (s *server) PID() int {
	if s.process == nil {
		return 0
	}
	return s.process.Pid
}

// launch is the first Start. It removes the folder if that fails.
func (s *server) launch(ctx context.Context) (err error) {
	for range portAttempts {
		if s.port, err = FreePort(); err != nil {
			break
		}
		if err = s.Start(ctx); err == nil {
			return nil
		}
	}
	return errors.Join(err, s.Close())
}

// Start runs a stopped server again on its port, and waits until it serves.
func (s *server) Start(ctx context.Context) error {
	if s.process != nil {
		return errors.New("the server is already running")
	}
	logPath := filepath.Join(s.dir, "server.log")
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command()
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	untie, err := tie(cmd.Process, s.crash, s.dir)
	if err != nil {
		return errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // A server that is stopped by a signal reports an error.
		untie()
		close(exited)
	}()

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-exited:
			err = errors.New("it exited")
		case <-ctx.Done():
			err = ctx.Err()
		}
		text, _ := os.ReadFile(logPath)
		if err != nil {
			s.Kill()
			return fmt.Errorf("start %s: %w; its log:\n%s", cmd.Path, err, text)
		}
		if bytes.Contains(text, []byte(s.ready)) {
			return nil
		}
	}
}

// Stop shuts the server down in good order, and waits for it.
func (s *server) Stop() { s.end(s.stop) }

// Kill ends the server as a crash would, and waits for it.
func (s *server) Kill() { s.end(s.crash) }

// Restart is Stop, then Start.
func (s *server) Restart(ctx context.Context) error {
	s.Stop()
	return s.Start(ctx)
}

// Close ends the server and removes its folder.
func (s *server) Close() error {
	s.Kill()
	return os.RemoveAll(s.dir)
}

func (s *server) end(signal syscall.Signal) {
	if s.process == nil {
		return
	}
	if s.process.Signal(signal) == nil {
		select {
		case <-s.exited:
		case <-time.After(stopTimeout):
		}
	}
	_ = s.process.Kill() // It has usually exited by now.
	<-s.exited
	s.process = nil
}
