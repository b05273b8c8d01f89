// Package jsonout appends JSON values, for the few replies and rows on which
// reflection would cost more than the work itself.
package jsonout

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
)

// String appends valid UTF-8 text as a JSON string.
func String(dst []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(s) // a string always encodes
			return append(dst, quoted...)
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}

// Number appends the shortest JSON number that reads back as f, which must be finite.
func Number(dst []byte, f float64) []byte {
	size := math.Abs(f)
	// Most coordinates and distances have few decimals, and whole numbers print far quicker.
	const scale = 1e7
	if scaled := math.Round(size * scale); size < 1e8 && scaled/scale == size {
		if f < 0 {
			dst = append(dst, '-')
		}
		dst = strconv.AppendUint(dst, uint64(scaled)/scale, 10)
		point := len(dst)
		dst = strconv.AppendUint(dst, scale+uint64(scaled)%scale, 10)
		dst[point] = '.'
		return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	}
	format := byte('f')
	if size >= 1e21 || size < 1e-9 {
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, 64)
}
