package roster

import (
	"slices"
	"time"

	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/store"
)

// MaxBlocks is the most people that one person can block.
const MaxBlocks = 10_000

// Block is one person's block of another.
type Block struct {
	ID person.ID `json:"id"`
	At time.Time `json:"at"`
}

// Blocks is keyed by the blocker, then the blocked. There is no way in from the
// other side: a search checks each candidate's own list.
const Blocks = store.Table[Block]("blocks")

// SetBlock blocks or unblocks someone, whether or not they exist.
func (c *Change) SetBlock(w store.Writer, other person.ID, blocked bool) error {
	key := slices.Concat(c.ID[:], other[:])
	_, was, err := Blocks.Get(w, key)
	switch {
	case err != nil || was == blocked:
		return err
	case !blocked:
		c.After.Blocks--
		return Blocks.Delete(w, key)
	case c.After.Blocks >= MaxBlocks:
		return fault.New(fault.Conflict, "too_many_blocks", "one person can block at most %d others", MaxBlocks)
	}
	c.After.Blocks++
	c.Blocked = other
	return Blocks.Put(w, key, Block{other, c.At.UTC()})
}

func blockedBy(tx store.Reader, id person.ID, count int) (presence.IDs, error) {
	ids := make(presence.IDs, 0, count)
	err := tx.Scan(Blocks.Name(), store.Range{Prefix: id[:]}, func(key, _ []byte) error {
		ids = append(ids, person.ID(key[len(id):]))
		return nil
	})
	return ids, err
}
