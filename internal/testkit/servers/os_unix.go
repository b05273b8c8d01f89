//go:build unix

package servers

import (
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// tie ends a server and removes its folder when this process ends, however that
// happens: a shell waits on a pipe whose other end only this process holds.
func tie(p *os.Process, signal syscall.Signal, dir string) (untie func(), err error) {
	const script = `read -r _; kill -"$1" "$2"; sleep 1; rm -rf "$3"`
	watcher := exec.Command("/bin/sh", "-c", script, "sh", strconv.Itoa(int(signal)), strconv.Itoa(p.Pid), dir)
	// Its own group spares it the Ctrl-C that ends the tests.
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}, nil
}

// unprivileged returns how to run a program that refuses to be root, and gives it dir.
func unprivileged(dir string) (*syscall.SysProcAttr, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, err := strconv.Atoi(nobody.Uid)
	if err != nil {
		return nil, err
	}
	gid, err := strconv.Atoi(nobody.Gid)
	if err != nil {
		return nil, err
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, os.Chown(dir, uid, gid)
}
