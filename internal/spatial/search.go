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
	p.queue, p.guessed = p.queue[:0], false
	p.consider(n, p.query.Origin.Cell(level))
	p.considerOutside(level)

	for {
		var batch [batchLeaves]visit
		leaves, horizon := p.gather(batch[:0], &above)
		if len(leaves) == 0 {
			break
		}
		p.read(leaves, horizon)
	}
	clear(p.queue[:cap(p.queue)]) // a pooled page must not keep a dropped tree alive
	x.moves.since(moves, p)
}

// batchLeaves is the most leaves that are read together.
const batchLeaves = 4

// gather appends the best of the unread leaves, up to a horizon within which the
// page should fill if they are as crowded as the first. Above holds the nodes on
// the way to the origin.
func (p *Page) gather(leaves []visit, above *[geo.MaxLevel]*[4]node) (_ []visit, horizon geo.Rank) {
	for horizon = p.ceiling; len(p.queue) > 0 && p.queue[0].best <= horizon && len(leaves) < batchLeaves; {
		v := p.pop()
		if v.node == nil {
			p.climb(v.cell.Level()-1, above)
		} else if children := v.node.children.Load(); children != nil {
			p.descend(children, v.cell)
		} else if leaves = append(leaves, v); len(leaves) == 1 && !p.guessed {
			const margin = 1.7
			share := margin * geo.Rank(p.query.Limit) / geo.Rank(v.node.size()+1)
			horizon, p.guessed = min(horizon, max(v.best, p.floor)+share*p.origin.Area(v.cell)), true
		}
	}
	return leaves, horizon
}

// read offers the page what the leaves hold up to the horizon, and queues the rest if it is still wanted.
func (p *Page) read(leaves []visit, horizon geo.Rank) {
	r := p.ring(max(leaves[0].best, p.floor), horizon)
	var blocks [batchLeaves]geo.Block
	for i := range leaves {
		blocks[i] = r.window.Block(leaves[i].cell)
	}
	p.warm(leaves, &blocks)
	for i := range leaves {
		leaf := leaves[i].node
		leaf.mu.Lock()
		for run := range leaf.runs(blocks[i]) {
			p.sift(run, &r)
		}
		if leaf.children.Load() != nil { // it has just split
			p.push(leaves[i])
			leaves[i].node = nil
		}
		leaf.mu.Unlock()
	}
	p.admit(&r)
	for _, v := range leaves {
		if v.node != nil && horizon < p.ceiling {
			p.push(visit{horizon, v.node, v.cell})
		}
	}
}

// climb widens the walk to the origin's cell at the level.
func (p *Page) climb(level int, above *[geo.MaxLevel]*[4]node) {
	parent, own := p.query.Origin.Cell(level), p.query.Origin.Quadrant(level)
	for q := range above[level] {
		if q != own {
			p.consider(&above[level][q], parent.Child(q))
		}
	}
	p.considerOutside(level)
}

func (p *Page) descend(children *[4]node, cell geo.Cell) {
	for q := range children {
		p.consider(&children[q], cell.Child(q))
	}
}

// warm brings a block of each leaf into the processor's cache all at once.
// Taking a lock waits for every load before it, so the locks come first.
func (p *Page) warm(leaves []visit, blocks *[batchLeaves]geo.Block) {
	held := 0
	for held < len(leaves) && leaves[held].node.mu.TryLock() {
		held++
	}
	var sum uint32
	for i := range leaves[:held] {
		for run := range leaves[i].node.runs(blocks[i]) {
			for at := 0; at <= len(run); at += entriesPerLine {
				sum += run[min(at, len(run)-1)].Stamp
			}
		}
	}
	p.warmed = sum
	for i := range leaves[:held] {
		leaves[i].node.mu.Unlock()
	}
}

const entriesPerLine = 2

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
