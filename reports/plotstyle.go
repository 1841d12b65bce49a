package reports

import (
	"image/color"
	"math"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/warren/warren/sim/history"
)

// headroom leaves the top of a plot to the legend and the names of faults.
const headroom = 1.35

var (
	dotShape   = draw.CircleGlyph{}
	bandColor  = color.NRGBA{213, 94, 0, 32}
	markColor  = color.Gray{Y: 90}
	labelColor = color.NRGBA{255, 255, 255, 225}
)

func sans(size float64) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: vg.Points(size)}
}

func newPlot(title, across, up string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = title, sans(13), vg.Points(8)
	p.X.Label.Text, p.Y.Label.Text = across, up
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font, axis.Tick.Marker = sans(11), sans(10), roundTicks{}
	}
	p.Legend.TextStyle.Font, p.Legend.Top, p.Legend.Padding, p.Legend.XOffs = sans(10), true, vg.Points(2), vg.Points(-6)
	return p
}

func faintGrid() *plotter.Grid {
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.NRGBA{A: 28}
	return grid
}

// roundTicks puts ticks at 1, 2 or 5 times a power of ten, and never writes an exponent.
type roundTicks struct{}

func (roundTicks) Ticks(least, most float64) []plot.Tick {
	const mostTicks = 9
	step := math.Pow(10, math.Floor(math.Log10((most-least)/mostTicks)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (most-least)/step > mostTicks {
			step *= factor
		}
	}
	decimals := int(max(0, -math.Floor(math.Log10(step))))
	var ticks []plot.Tick
	for i := math.Ceil(least / step); i*step <= most; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: english.Sprintf("%.*f", decimals, i*step)})
	}
	return ticks
}

// mark is a fault, drawn as a band, or a moment, drawn as a dashed line.
type mark struct {
	label    string
	from, to float64
}

type marks []mark

// marks returns the faults, and the promotions of the queues that held messages, as far as the plot goes.
func (t *Timeline) marks(unit, span time.Duration) marks {
	var all marks
	add := func(label string, from, to time.Duration) {
		if from <= span {
			all = append(all, mark{Printable(label), float64(from) / float64(unit), float64(min(to, span)) / float64(unit)})
		}
	}
	for _, f := range t.faults {
		who, _ := describeFault(t.cast, &f.began)
		add(t.cast.Faults[f.began.Value].Kind+" "+who, f.began.At, f.ended)
	}
	backlogs, seen := t.backlogs(), map[history.Event]bool{}
	for _, e := range t.masters {
		if promotion := (history.Event{At: e.At, Node: e.Node}); backlogs[e.Queue] != nil && !seen[promotion] {
			seen[promotion] = true
			add(e.Node.String()+" promoted", e.At, e.At)
		}
	}
	return all
}

// Plot implements plot.Plotter, with the bands and lines.
func (all marks) Plot(canvas draw.Canvas, p *plot.Plot) {
	x, _ := p.Transforms(&canvas)
	dashed := draw.LineStyle{Color: markColor, Width: vg.Points(0.7), Dashes: []vg.Length{vg.Points(3), vg.Points(3)}}
	for _, m := range all {
		if left := x(m.from); m.from == m.to {
			canvas.StrokeLine2(dashed, left, canvas.Min.Y, left, canvas.Max.Y)
		} else {
			fill(canvas, bandColor, vg.Rectangle{Min: vg.Point{X: left, Y: canvas.Min.Y}, Max: vg.Point{X: max(x(m.to), left+1), Y: canvas.Max.Y}})
		}
	}
}

// markLabels are drawn last, so that no line crosses them.
type markLabels marks

// Plot implements plot.Plotter. Each label takes the highest row that has room for it.
func (all markLabels) Plot(canvas draw.Canvas, p *plot.Plot) {
	const rows = 5
	x, _ := p.Transforms(&canvas)
	style := text.Style{Color: markColor, Font: sans(9), Handler: p.TextHandler, YAlign: text.YCenter}
	legend := p.Legend.Rectangle(canvas)
	legend = vg.Rectangle{Min: canvas.Max.Sub(legend.Size()).Add(vg.Point{X: p.Legend.XOffs - 4}), Max: canvas.Max}
	fill(canvas, labelColor, legend)
	taken := []vg.Rectangle{legend}
	for _, m := range all {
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
