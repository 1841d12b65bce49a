// Package failpoint is pingcap/failpoint made deterministic: a registry for each run, percentages drawn from the
// run's own streams, and no action carried out for real. It must know nothing of what a term stands for.
package failpoint

import (
	"fmt"
	"strconv"
	"strings"

	pingcap "github.com/pingcap/failpoint"

	"github.com/warren/warren/sim"
)

// Registry holds one run's failpoints. The zero value is empty.
type Registry struct {
	library pingcap.Failpoints
	enabled int
}

// Point is a chain of terms that is counting its evaluations.
type Point struct {
	registry *Registry
	random   sim.Rand
	runs     []run
}

// run is terms that the library can evaluate as one chain: it would draw a percentage from global randomness.
type run struct {
	chance sim.Chance
	name   string
}

// Enable starts a point. To the library each term only returns its index, or it would sleep and panic in earnest.
func (r *Registry) Enable(terms []Term, random sim.Rand) *Point {
	p := &Point{registry: r, random: random}
	var chain []string
	for i, term := range terms {
		chain = append(chain, fmt.Sprintf("return(%d)", i))
		if term.Count != Always {
			chain[len(chain)-1] = fmt.Sprintf("%d*return(%d)", term.Count, i)
		}
		if term.Chance == sim.Certain && i+1 < len(terms) && terms[i+1].Chance == sim.Certain {
			continue
		}
		r.enabled++
		p.runs = append(p.runs, run{term.Chance, strconv.Itoa(r.enabled)})
		if err := r.library.Enable(strconv.Itoa(r.enabled), strings.Join(chain, "->")); err != nil {
			panic(err)
		}
		chain = nil
	}
	return p
}

// Eval returns the index of the first term that applies this time, if any does.
func (p *Point) Eval() (term int, applies bool) {
	for _, r := range p.runs {
		if !p.random.Hits(r.chance) {
			continue
		}
		if value, err := p.registry.library.Eval(r.name); err == nil {
			return value.(int), true
		}
	}
	return 0, false
}
