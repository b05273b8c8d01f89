package staff

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoCellCanStartAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "\u3000＝1": "'\u3000＝1",
		"a;=1": "a;'=1", `a;"=1"`: `a;'"=1"`, "sign-up screen": "sign-up screen", "a=b": "a=b", "设置": "设置",
	} {
		assert.Equal(t, want, inert(text))
	}
}
