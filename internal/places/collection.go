package places

import (
	"crypto/sha256"
	"errors"
	"sync"

	"nearby/internal/dense"
	"nearby/internal/geo"
	"nearby/internal/spatial"
)

// reaches are the greatest delivery radii of the tiers. Each place is indexed in
// one tier, so that a few that deliver far do not make "who delivers to me" read
// all those that deliver near. The first tier does not deliver.
var reaches = [...]geo.Meters{0, 2e3, 8e3, 32e3, 128e3, 1024e3, geo.Antipode}

func tierOf(p Place) int {
	tier := 0
	for tier < len(reaches)-1 && p.DeliveryRadius() > reaches[tier] {
		tier++
	}
	return tier
}

// collection is the places of one collection, in memory. An index entry's stamp
// is the place's address.
type collection struct {
	// mu is never held across a walk of the index. The store's writer waits for
	// it, so a slow search would hold up every write on the node.
	mu     sync.RWMutex
	labels labels
	tiers  [len(reaches)]*spatial.Index
	byID   dense.Map[spatial.ID, address]
	arena  arena
}

var errFull = errors.New("a collection of places has outgrown the 32 GiB that one can hold")

// indexID is the same on every node, so that ties fall in one order everywhere.
func indexID(id string) spatial.ID {
	sum := sha256.Sum256([]byte(id))
	return spatial.ID(sum[:])
}

func (c *collection) get(id string) (Place, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	where, found := c.byID.Get(indexID(id))
	if !found {
		return Place{}, false
	}
	return c.arena.at(where), true
}

func (c *collection) put(p Place) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := indexID(p.ID())
	where, found := c.byID.Get(id)
	if !found {
		return c.add(id, p, Place{})
	}
	old := c.arena.at(where)
	if old == p {
		return nil
	}
	if err := c.add(id, p, old); err != nil {
		return err
	}
	return c.arena.release(where, c.rescue)
}

func (c *collection) delete(placeID string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := indexID(placeID)
	where, found := c.byID.Get(id)
	if !found {
		return nil
	}
	c.byID.Delete(id, nil)
	c.unindex(id, c.arena.at(where))
	return c.arena.release(where, c.rescue)
}

func (c *collection) unindex(id spatial.ID, p Place) { c.tiers[tierOf(p)].Delete(p.Point().Hash(), id) }

// add holds p in place of old, which is zero for a new place.
func (c *collection) add(id spatial.ID, p, old Place) error {
	where, ok := c.arena.add(p)
	if !ok {
		return errFull
	}
	tier := &c.tiers[tierOf(p)]
	if *tier == nil {
		*tier = new(spatial.Index)
	}
	if c.labels == nil {
		c.labels = labels{}
	}
	switch entry := (spatial.Entry{At: p.Point().Hash(), ID: id, Stamp: uint32(where), Mask: c.labels.add(p)}); {
	case old == Place{}:
		(*tier).Put(entry)
	case tierOf(old) == tierOf(p):
		(*tier).Move(old.Point().Hash(), entry)
	default:
		(*tier).Put(entry)
		c.unindex(id, old)
	}
	c.byID.Put(id, where)
	return nil
}

func (c *collection) rescue(from address, p Place) error {
	id := indexID(p.ID())
	if where, found := c.byID.Get(id); !found || where != from {
		return nil
	}
	return c.add(id, p, p)
}
