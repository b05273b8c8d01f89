//go:build linux

package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"nearby/internal/testkit/servers"
)

// The cores, counted among those that the run may use.
const (
	serverCore = 0
	loadCore   = 1
)

var allowedCores = sync.OnceValue(func() (cores []int) {
	var set unix.CPUSet
	check(unix.SchedGetaffinity(0, &set))
	for core := 0; len(cores) < set.Count(); core++ {
		if set.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores
})

// pin keeps every thread of a process on the given cores.
func pin(pid int, cores ...int) {
	var set unix.CPUSet
	for _, core := range cores {
		set.Set(allowedCores()[core%len(allowedCores())])
	}
	tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // a helper process may have just ended
	for _, task := range tasks {
		_ = unix.SchedSetaffinity(must(strconv.Atoi(task.Name())), &set)
	}
	if pid == os.Getpid() {
		runtime.GOMAXPROCS(len(cores))
	}
}

// family returns a process and its children.
func family(pid int) []int {
	pids := []int{pid}
	for _, file := range must(filepath.Glob("/proc/[0-9]*/stat")) {
		if fields := statFields(file); len(fields) > 1 && fields[1] == strconv.Itoa(pid) {
			pids = append(pids, must(strconv.Atoi(filepath.Base(filepath.Dir(file)))))
		}
	}
	return pids
}

// statFields returns the fields after the command's name.
func statFields(file string) []string {
	text, _ := os.ReadFile(file) // the process may have just ended
	return strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
}

// cpuTime sums the user and system time of processes.
func cpuTime(pids []int) (total time.Duration) {
	for _, pid := range pids {
		var used unix.Timespec
		// This is the clock that clock_getcpuclockid gives. A helper process may have ended.
		if unix.ClockGettime(int32(^pid<<3|2), &used) == nil {
			total += time.Duration(used.Nano())
		}
	}
	return total
}

// resident sums the anonymous resident memory of processes, in bytes.
func resident(pids ...int) (total float64) {
	for _, pid := range pids {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if _, rest, ok := strings.Cut(string(status), "RssAnon:"); ok {
			total += 1024 * must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
		}
	}
	return total
}

// child is a server that the run started.
type child struct {
	addr string
	pid  int
	stop func()
}

// spawn starts a server for one core, and waits until it accepts connections at NEARBY_LISTEN.
func (b *bench) spawn(program string, args []string, env ...string) child {
	addr := fmt.Sprintf("127.0.0.1:%d", must(servers.FreePort()))
	cmd := exec.Command(program, args...)
	cmd.Env = append([]string{"GOMAXPROCS=1", "NEARBY_LOG_LEVEL=warn", "NEARBY_LISTEN=" + addr}, env...)
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(cmd.Start())
	c := child{addr, cmd.Process.Pid, sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have failed already, and said why
		_ = cmd.Wait()
	})}
	b.later(c.stop)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			check(conn.Close())
			return c
		}
		if state := statFields(fmt.Sprintf("/proc/%d/stat", c.pid)); time.Now().After(deadline) || state[0] == "Z" {
			panic(fmt.Errorf("%s did not start: %w", program, err))
		}
	}
}
