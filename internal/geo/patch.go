package geo

// A cell is cut into patches, which are numbered row by row from its south-west corner.
const (
	patchRows    = 4
	PatchColumns = 3
	Patches      = patchRows * PatchColumns
)

// Patch returns the patch that holds the hash, of its cell at the given level.
// From MaxLevel on, that is the last.
func (h Hash) Patch(level int) int {
	return part(h.row, level, patchRows)*PatchColumns + part(h.col, level, PatchColumns)
}

// part returns which of n equal parts of its cell a row or column is in.
func part(line uint32, level int, n uint64) int {
	return int(uint64(^(^line << uint(level))) * n >> MaxLevel)
}

// Block is a rectangle of patches: Width of them from First, and the same in each row up to Last's.
type Block struct{ First, Last, Width int }

// Block returns the patches of the cell that the window may touch.
func (w Window) Block(c Cell) Block {
	south, north := overlap(w.row-c.first.row, w.rows, c.span())
	west, east := overlap(w.col-c.first.col, w.cols, c.span())
	level := c.Level()
	from, to := part(west, level, PatchColumns), part(east, level, PatchColumns)
	return Block{part(south, level, patchRows)*PatchColumns + from, part(north, level, patchRows)*PatchColumns + from, to - from + 1}
}

// overlap bounds the lines from 0 to span that are at most length past start, going round the globe.
func overlap(start, length, span uint32) (first, last uint32) {
	end := start + length
	switch {
	case end >= start:
		return min(start, span), min(end, span)
	case start <= span:
		return 0, span
	}
	return 0, min(end, span)
}
