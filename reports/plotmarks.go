package reports

import (
	"cmp"
	"image/color"
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/warren/warren/sim/history"
)

// mark is a fault, drawn as a band, or a moment, drawn as a dashed line.
type mark struct {
	label    string
	from, to time.Duration
	ofNode   bool
}

// placedMark is in the unit of a plot's axis.
type placedMark struct {
	label    string
	from, to float64
	ofNode   bool
}

type marks []placedMark

func placeMarks(all []mark, unit, span time.Duration) (placed marks) {
	for _, m := range all {
		if m.from <= span {
			placed = append(placed, placedMark{plotText(m.label), float64(m.from) / float64(unit), float64(min(m.to, span)) / float64(unit), m.ofNode})
		}
	}
	return placed
}

// marks returns the faults, and the promotions of the queues that held messages.
func (t *Timeline) marks() (all []mark) {
	add := func(label string, e *history.Event, to time.Duration) {
		if len(all) < mostBuckets {
			all = append(all, mark{label, e.At, to, e.Node != 0})
		}
	}
	for _, f := range t.faults {
		who, _ := describeFault(t.cast, &f.began)
		add(t.cast.Faults[f.began.Value].Kind+" "+who, &f.began, f.ended)
	}
	for _, a := range t.alarms {
		add("alarm "+a.began.Node.String(), &a.began, a.ended)
	}
	slices.SortStableFunc(all, func(a, b mark) int { return cmp.Compare(a.from, b.from) })
	seen := map[history.Event]bool{}
	for _, e := range t.masters {
		if promotion := (history.Event{At: e.At, Node: e.Node}); t.latest[levelKey{readyCount, uint32(e.Queue)}] != nil && !seen[promotion] {
			seen[promotion] = true
			add(e.Node.String()+map[history.Cause]string{history.MirrorPromoted: " promoted", history.LeaderElected: " elected"}[e.Cause], &e, e.At)
		}
	}
	return all
}

// Plot implements plot.Plotter, with the bands and lines.
func (all marks) Plot(canvas draw.Canvas, p *plot.Plot) {
	x, _ := p.Transforms(&canvas)
	dashed := draw.LineStyle{Color: markColor, Width: vg.Points(0.7), Dashes: []vg.Length{vg.Points(3), vg.Points(3)}}
	shaded := canvas.Min.X // faults are in order of time, and overlapping ones are shaded once
	for _, m := range all {
		if left, right := max(x(m.from), shaded), max(x(m.to), x(m.from)+1); m.from != m.to && left < right {
			fill(canvas, bandColor, vg.Rectangle{Min: vg.Point{X: left, Y: canvas.Min.Y}, Max: vg.Point{X: right, Y: canvas.Max.Y}})
			shaded = right
		}
	}
	for _, m := range all {
		style := draw.LineStyle{Color: edgeColor, Width: vg.Points(0.5)}
		if m.from == m.to {
			style = dashed
		}
		canvas.StrokeLine2(style, x(m.from), canvas.Min.Y, x(m.from), canvas.Max.Y)
	}
}

// markLabels are drawn last, so that no line crosses them.
type markLabels marks

// Plot implements plot.Plotter. Each label takes the highest row that has room for it, the nodes' first.
func (all markLabels) Plot(canvas draw.Canvas, p *plot.Plot) {
	const rows = 5
	x, _ := p.Transforms(&canvas)
	style := text.Style{Color: markColor, Font: sans(9), Handler: p.TextHandler, YAlign: text.YCenter}
	var taken []vg.Rectangle
	rank := func(m placedMark) int {
		if m.ofNode {
			return 0
		}
		return 1
	}
	for _, m := range slices.SortedStableFunc(slices.Values(all), func(a, b placedMark) int { return cmp.Compare(rank(a), rank(b)) }) {
		size := vg.Point{X: style.Width(m.label) + 4, Y: vg.Points(12)}
		for row := range rows {
			corner := vg.Point{X: min(x(m.from)+1, canvas.Max.X-size.X), Y: canvas.Max.Y - vg.Length(row+1)*size.Y}
			if box := (vg.Rectangle{Min: corner, Max: corner.Add(size)}); !overlapsAny(box, taken) {
				taken = append(taken, box)
				fill(canvas, labelColor, box)
				canvas.FillText(style, vg.Point{X: corner.X + 2, Y: corner.Y + size.Y/2}, m.label)
				break
			}
		}
	}
	if left := len(all) - len(taken); left > 0 {
		style.XAlign = text.XRight
		canvas.FillText(style, vg.Point{X: canvas.Max.X - 4, Y: canvas.Max.Y - (rows+0.5)*vg.Points(12)}, count(left, "more mark")+" unlabelled")
	}
}

func fill(canvas draw.Canvas, with color.Color, box vg.Rectangle) {
	canvas.SetColor(with)
	canvas.Fill(box.Path())
}

func overlapsAny(box vg.Rectangle, others []vg.Rectangle) bool {
	const slack = 0.01 // rows touch
	for _, other := range others {
		if box.Min.X < other.Max.X && other.Min.X < box.Max.X && box.Min.Y+slack < other.Max.Y && other.Min.Y+slack < box.Max.Y {
			return true
		}
	}
	return false
}
