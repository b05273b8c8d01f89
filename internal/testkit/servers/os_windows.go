package servers

import (
	"fmt"
	"os"
	"syscall"
)

// tie refuses, so that tests skip: nothing here could stop a server in good order,
// or keep it from outliving them.
func tie(*os.Process, syscall.Signal, string) (untie func(), err error) {
	return nil, fmt.Errorf("a Unix shell to watch test servers is %w", ErrNotInstalled)
}

func unprivileged(string) (*syscall.SysProcAttr, error) { return nil, nil }
