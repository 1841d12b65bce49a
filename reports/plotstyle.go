package reports

import (
	"image/color"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// headroom leaves the top of a plot to the names of faults.
const headroom = 1.3

var (
	inkColor   = color.Black
	bandColor  = color.NRGBA{213, 94, 0, 32}
	edgeColor  = color.NRGBA{213, 94, 0, 110}
	markColor  = color.Gray{Y: 90}
	labelColor = color.NRGBA{255, 255, 255, 225}
)

// palette is Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []color.Color{
	color.RGBA{0, 114, 178, 255}, color.RGBA{230, 159, 0, 255}, color.RGBA{0, 158, 115, 255},
	color.RGBA{204, 121, 167, 255}, color.RGBA{86, 180, 233, 255}, color.RGBA{213, 94, 0, 255},
}

// plotText adds room for wide letters. The font has none, so it measures them short of what an SVG's viewer will draw.
func plotText(text string) string {
	text = shorten(Printable(text), 80)
	return text + strings.Repeat("\u00a0", max(0, cells(text)-utf8.RuneCountInString(text)))
}

// dot is a square, which in an SVG takes a third of the text that a circle does.
type dot = draw.BoxGlyph

// band shades from one line to another, or with apart a stroke between each two points.
type band struct {
	low, high plotter.XYs
	color     color.Color
	apart     bool
}

// Plot implements plot.Plotter.
func (b *band) Plot(canvas draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&canvas)
	tint := color.NRGBAModel.Convert(b.color).(color.NRGBA)
	tint.A = 48
	var outline []vg.Point
	for _, point := range b.low {
		outline = append(outline, vg.Point{X: x(point.X), Y: y(point.Y)})
	}
	for i, point := range slices.Backward(b.high) {
		if outline = append(outline, vg.Point{X: x(point.X), Y: y(point.Y)}); b.apart {
			canvas.StrokeLine2(draw.LineStyle{Color: tint, Width: vg.Points(3)}, x(point.X), y(point.Y), x(point.X), outline[i].Y)
		}
	}
	if !b.apart {
		canvas.FillPolygon(tint, canvas.ClipPolygonXY(outline))
	}
}

func sans(size float64) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: vg.Points(size)}
}

func newPlot(title, across, up string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = plotText(title), sans(13), vg.Points(8)
	p.X.Label.Text, p.Y.Label.Text = across, up
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font, axis.Tick.Marker = sans(11), sans(10), roundTicks{}
	}
	p.Legend.TextStyle.Font, p.Legend.Top, p.Legend.Padding = sans(10), true, vg.Points(2)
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

// decadeTicks is for a logarithmic axis.
type decadeTicks struct{}

func (decadeTicks) Ticks(least, most float64) (ticks []plot.Tick) {
	for power := math.Ceil(math.Log10(least)); math.Pow(10, power) <= most; power++ {
		ticks = append(ticks, plot.Tick{Value: math.Pow(10, power), Label: english.Sprintf("%.*f", int(max(0, -power)), math.Pow(10, power))})
	}
	return ticks
}
