package postgres

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// snapshot is a pg_snapshot: it sees each transaction below next that was not running.
type snapshot struct {
	next    uint64
	running []uint64
}

// parseSnapshot reads the form "xmin:xmax:xip,xip".
func parseSnapshot(text string) (snapshot, error) {
	var ids []uint64
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ':' || r == ',' }) {
		id, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return snapshot{}, err
		}
		ids = append(ids, id)
	}
	if len(ids) < 2 {
		return snapshot{}, fmt.Errorf("%q is not a snapshot", text)
	}
	return snapshot{next: ids[1], running: ids[2:]}, nil
}

func (s snapshot) sees(xid uint64) bool { return xid < s.next && !slices.Contains(s.running, xid) }

// covers reports whether s sees every transaction that other does.
func (s snapshot) covers(other snapshot) bool {
	return s.next >= other.next && !slices.ContainsFunc(s.running, other.sees)
}
