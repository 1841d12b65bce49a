package erlang_test

import (
	"testing"

	"github.com/warren/warren/model/topology/erlang"
)

// The values that these tests want were printed by Erlang itself.

func TestPhash2IsErlangs(t *testing.T) {
	var start erlang.Hash
	typed := func(name string) erlang.Hash { return start.Tuple(2).Atom(name) }
	for term, c := range map[string]struct {
		hash erlang.Hash
		want int64
	}{
		`<<>>`:                                {start.Binary(""), 13708901},
		`<<"a">>`:                             {start.Binary("a"), 112802447},
		`<<"twelve bytes">>`:                  {start.Binary("twelve bytes"), 93359736},
		`<<"a key of more than two blocks">>`: {start.Binary("a key of more than two blocks"), 114497187},
		`undefined`:                           {start.Atom("undefined"), 45914356},
		`{longstr, <<"k">>}`:                  {typed("longstr").Binary("k"), 23777910},
		`{signedint, 5}`:                      {typed("signedint").Integer(5), 40839585},
		`{signedint, -5}`:                     {typed("signedint").Integer(-5), 39932925},
		`{long, 1 bsl 40}`:                    {typed("long").Integer(1 << 40), 93748608},
		`{long, -(1 bsl 40)}`:                 {typed("long").Integer(-1 << 40), 32506873},
		`{long, 1 bsl 27}`:                    {typed("long").Integer(1 << 27), 117666136},
		`{bool, true}`:                        {typed("bool").Atom("true"), 32030443},
	} {
		if got := c.hash.Phash2(); got != c.want {
			t.Errorf("phash2(%s) is %d, want %d", term, got, c.want)
		}
	}
}

func TestExs1024IsErlangs(t *testing.T) {
	random := erlang.NewExs1024(12345)
	var drawn [20]float64
	for i := range drawn {
		drawn[i] = random.Uniform()
	}
	if drawn[0] != 0.03752283610347342 || drawn[19] != 0.41915655662281237 {
		t.Errorf("the first and twentieth numbers are %v and %v", drawn[0], drawn[19])
	}
}
