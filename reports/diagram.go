package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warren/warren/reports/phrase"
)

// Diagram is the part of a topology that a workload uses, with its clients.
type Diagram struct {
	Parts []Part
	Links []Link
}

// Part is a box.
type Part struct {
	Kind   string // producer, exchange, queue or consumer
	Name   string
	Detail string
}

// Link is an arrow between two parts, by their indexes.
type Link struct {
	From, To int
	Label    string
	Dead     bool // only dead letters, or failed messages, take it
}

// Sizes in a drawing, in pixels.
const (
	mostParts          = 40
	boxHeight, rowStep = 42, 62
	columnGap          = 96
	nameEm, detailEm   = 8.8, 6.6 // ample widths of a letter
)

type drawnDiagram struct {
	Width, Height int
	Boxes         []box
	Arrows        []arrow
	LeftOut       int
}

type box struct {
	Part
	Shown, ShownDetail string
	X, Y, Width        int
}

type arrow struct {
	Path, Label, Shown string
	X, Y               int
	Dead               bool
}

// layOut puts each part in the column after the first that leads to it, as near as it can to that one's row.
func (d *Diagram) layOut() drawnDiagram {
	columns, placed := [][]int{nil}, map[int]*box{}
	place := func(column, part int) {
		if placed[part] == nil && len(placed) < mostParts {
			p := d.Parts[part]
			placed[part] = &box{Part: p, Shown: shorten(Printable(p.Name), 28), ShownDetail: shorten(Printable(p.Detail), 36)}
			columns[column] = append(columns[column], part)
		}
	}
	for i, p := range d.Parts {
		if p.Kind == "producer" && len(placed) < mostParts/4 {
			place(0, i)
		}
	}
	for column := 0; len(columns[column]) > 0; column++ {
		columns = append(columns, nil)
		for _, from := range columns[column] {
			for _, l := range d.Links {
				if l.From == from {
					place(column+1, l.To)
				}
			}
		}
	}
	drawn := drawnDiagram{Width: 2 - columnGap, LeftOut: len(d.Parts) - len(placed)}
	for _, column := range columns[:len(columns)-1] {
		width := 0
		for _, part := range column {
			width = max(width, 24+int(max(nameEm*float64(cells(placed[part].Shown)), detailEm*float64(cells(placed[part].ShownDetail)))))
		}
		for row, part := range column {
			b := placed[part]
			b.X, b.Y, b.Width = drawn.Width+columnGap, 4+row*rowStep, width
			drawn.Boxes, drawn.Height = append(drawn.Boxes, *b), max(drawn.Height, b.Y+rowStep+14)
		}
		drawn.Width += columnGap + width
	}
	for _, l := range d.Links {
		if from, to := placed[l.From], placed[l.To]; from != nil && to != nil {
			drawn.Arrows = append(drawn.Arrows, join(from, to, l))
		}
	}
	drawn.Width += 48
	return drawn
}

// join runs an arrow that goes back through the gap under its boxes.
func join(from, to *box, l Link) arrow {
	a := arrow{Label: Printable(l.Label), Shown: shorten(Printable(l.Label), 14), Dead: l.Dead}
	x1, y1, x2, y2 := from.X+from.Width, from.Y+boxHeight/2, to.X, to.Y+boxHeight/2
	if x2 > x1 {
		a.Path, a.X, a.Y = fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x1+columnGap/3, y1, x1+columnGap/6, y2, x2, y2), x2-10, y2-6
		return a
	}
	under := to.Y + boxHeight + 12
	a.Path = fmt.Sprintf("M%d %dh16V%dH%dv-11", x1, y1+10, under, to.X+to.Width/2)
	a.X, a.Y = to.X+to.Width/2-6, under+2
	return a
}

// sequence is a story with a lane for each who takes part.
type sequence struct {
	Lanes []string
	Steps []step
}

// step spans lanes First to Last, from 1.
type step struct {
	StoryLine
	First, Last int
	Class       string
}

func sequenceOf(story []StoryLine) (s sequence) {
	rank := map[string]int{}
	for _, line := range story {
		for _, name := range []string{line.Who, line.From, line.To} {
			if _, seen := rank[name]; !seen && name != "" {
				s.Lanes, rank[name] = append(s.Lanes, name), 1
			}
		}
		rank[line.Who] = slices.Index([]string{"producer", "node", "consumer", "store"}, line.Role)
		if line.Role == "node" && line.To != "" { // only consumers are delivered to
			rank[line.To] = 2
		}
	}
	slices.SortStableFunc(s.Lanes, func(a, b string) int { return cmp.Or(rank[a]-rank[b], cmp.Compare(a, b)) })
	for _, line := range story {
		from, to := slices.Index(s.Lanes, cmp.Or(line.From, line.Who))+1, slices.Index(s.Lanes, cmp.Or(line.To, line.Who))+1
		class := map[int]string{-1: "right", 0: "note", 1: "left"}[cmp.Compare(from, to)] + phrase.When(line.Fault, " fault")
		s.Steps = append(s.Steps, step{line, min(from, to), max(from, to), class})
	}
	return s
}
