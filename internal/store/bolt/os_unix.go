//go:build unix

package bolt

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func lockFile(f *os.File) error {
	err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrInUse
	}
	return err
}

// unlockFile is needed because closing is not enough while a mapping, or a child
// that is being started, shares the descriptor.
func unlockFile(f *os.File) error { return unix.Flock(int(f.Fd()), unix.LOCK_UN) }

func rename(from, to string) error { return os.Rename(from, to) }

// syncFolder makes a rename to path durable.
func syncFolder(path string) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// mapSize reserves address space, not memory, for the file to grow into: to map
// more, a writer has to wait for every reader.
func mapSize(fileSize int64) int { return int(2*fileSize + 256<<20) }
