package spatial

import "nearby/internal/geo"

// visit is a node still to be read, or with a nil node, all that lies outside
// the cell. Nothing in it has a key below best.
type visit struct {
	best geo.Rank
	node *node
	cell geo.Cell
}

// Search fills a page that has been Reset. It reads cells in order of their best
// possible hit, and stops once none can improve the page. An entry that stays
// put during the search is found if it belongs there.
func (x *Index) Search(p *Page) {
	moves := x.moves.count.Load()

	// The walk starts at the origin's own leaf, and climbs only as far as it must.
	var above [geo.MaxLevel]*[4]node
	n, level := &x.root, 0
	for ; level < geo.MaxLevel && !p.query.Farthest; level++ {
		if above[level] = n.children.Load(); above[level] == nil {
			break
		}
		n = &above[level][p.query.Origin.Quadrant(level)]
	}
	p.queue = p.queue[:0]
	p.consider(n, p.query.Origin.Cell(level))
	p.considerOutside(level)

	for len(p.queue) > 0 && p.queue[0].best <= p.ceiling {
		v := p.pop()
		if v.node != nil {
			p.read(v.node, v.cell)
			continue
		}
		level := v.cell.Level() - 1
		parent, own := p.query.Origin.Cell(level), p.query.Origin.Quadrant(level)
		for q := range above[level] {
			if q != own {
				p.consider(&above[level][q], parent.Child(q))
			}
		}
		p.considerOutside(level)
	}
	clear(p.queue[:cap(p.queue)]) // a pooled page must not keep a dropped tree alive
	x.moves.since(moves, p)
}

func (p *Page) read(n *node, cell geo.Cell) {
	children := n.children.Load()
	if children == nil {
		n.mu.Lock()
		p.sift(n.entries)
		children = n.children.Load() // the leaf may just have split
		n.mu.Unlock()
		p.admit()
	}
	if children != nil {
		for q := range children {
			p.consider(&children[q], cell.Child(q))
		}
	}
}

func (p *Page) consider(n *node, cell geo.Cell) {
	if n.stamp.Load() < p.query.MinStamp || !p.query.Need.MayMatch(Mask(n.mask.Load())) {
		return
	}
	if best, ok := p.Wants(cell); ok {
		p.push(visit{best, n, cell})
	}
}

func (p *Page) considerOutside(level int) {
	if level > 0 {
		cell := p.query.Origin.Cell(level)
		p.push(visit{p.origin.Outside(cell), nil, cell})
	}
}

// push and pop keep the queue a binary heap. container/heap would allocate for each visit.
func (p *Page) push(v visit) {
	p.queue = append(p.queue, v)
	q := p.queue
	at := len(q) - 1
	for ; at > 0 && q[(at-1)/2].best > v.best; at = (at - 1) / 2 {
		q[at] = q[(at-1)/2]
	}
	q[at] = v
}

func (p *Page) pop() visit {
	q := p.queue
	first, last := q[0], q[len(q)-1]
	q = q[:len(q)-1]
	at := 0
	for child := 1; child < len(q); at, child = child, 2*child+1 {
		if child+1 < len(q) && q[child+1].best < q[child].best {
			child++
		}
		if q[child].best >= last.best {
			break
		}
		q[at] = q[child]
	}
	p.queue[at] = last
	p.queue = q
	return first
}
