package geo

// Outside returns a rank that no hash outside the cell is below. The cell holds
// the origin, and is not the whole globe.
func (o *Origin) Outside(c Cell) Rank {
	last := c.Last()
	north := sine(float64(min(o.at.row-c.first.row, last.row-o.at.row)) * halfRow)
	// The sine of the arc to a meridian is cosLat times the sine of the longitude
	// between, and half of an arc's sine is at most the sine of its half.
	east := o.cosLat * sine(float64(min(o.at.col-c.first.col, last.col-o.at.col))*2*halfCol) / 2
	edge := min(north, east)
	return Rank(edge * edge * (1 - slack))
}
