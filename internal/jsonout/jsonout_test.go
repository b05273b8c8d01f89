package jsonout

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTextReadsBackAsItWas(t *testing.T) {
	for _, text := range []string{"", "plain", `a"b\c`, "line\nbreak\x00", "纬度 <b>"} {
		var got string
		require.NoError(t, json.Unmarshal(String(nil, text), &got))
		require.Equal(t, text, got)
	}
}

func TestNumbersPrintAsStrconvDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50000 {
		f := float64(r.Int64N(int64(math.Pow10(1+r.IntN(17))))*int64(2*r.IntN(2)-1)) / math.Pow10(r.IntN(10))
		require.Equal(t, "0"+strconv.FormatFloat(f, 'f', -1, 64), string(Number([]byte("0"), f)))
	}
}
