package reports

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// headroom leaves the top of a plot to the legend and the names of faults.
const headroom = 1.35

var (
	dotShape   = draw.CircleGlyph{}
	bandColor  = color.NRGBA{213, 94, 0, 32}
	edgeColor  = color.NRGBA{213, 94, 0, 110}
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
