package bolt

import (
	"errors"
	"fmt"
	"io"
	"os"
)

const lockSuffix = ".lock"

// Lock keeps every other process from opening the store at path, until it is
// closed or this process ends. Open takes it itself; it is exported for replacing
// a store that will not open. It is held on a file beside the store, because
// compaction replaces the store's own.
func Lock(path string) (io.Closer, error) {
	f, err := os.OpenFile(path+lockSuffix, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	}
	if err := lockFile(f); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), f.Close())
	}
	return heldLock{f}, nil
}

type heldLock struct{ file *os.File }

func (l heldLock) Close() error { return errors.Join(unlockFile(l.file), l.file.Close()) }
