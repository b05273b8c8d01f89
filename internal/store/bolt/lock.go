package bolt

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const lockSuffix = ".lock"

// Lock keeps every other process from opening the store at path, until it is
// closed or this process ends. Open takes it itself; it is exported for replacing
// a store that will not open. It is held on a file beside the store, because
// compaction replaces the store's own.
func Lock(path string) (io.Closer, error) {
	f, err := os.OpenFile(realPath(path)+lockSuffix, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	}
	if err := lockFile(f); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), f.Close())
	}
	return heldLock{f}, nil
}

// realPath follows links. Compaction would otherwise replace the link, and leave
// the deleted bytes in the file that it led to.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

type heldLock struct{ file *os.File }

func (l heldLock) Close() error { return errors.Join(unlockFile(l.file), l.file.Close()) }
