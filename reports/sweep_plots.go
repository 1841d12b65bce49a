package reports

import (
	"cmp"
	"math"
	"strings"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/warren/warren/reports/phrase"
)

// draw has the first setting across, and a line for each value of the second.
func (s *Sweep) draw(m *measure) *plot.Plot {
	top, least := 0.0, math.Inf(1)
	for _, c := range s.Cells {
		for _, value := range []float64{m.figure(c), s.offeredBeside(m, c)} {
			if !math.IsNaN(value) {
				top, least = max(top, value), min(least, value)
			}
		}
	}
	perValue, label := 1.0, m.unit
	if m.unit == "seconds" {
		unit, name := unitFor(time.Duration(top * float64(time.Second)))
		perValue, label = unit.Seconds(), name
	}
	title := strings.ReplaceAll(m.file, "-", " ")
	p := newPlot(strings.ToUpper(title[:1])+title[1:]+": "+s.Name, plotText(s.Axes[0].Path), label)
	p.Add(faintGrid())
	lines := len(s.Cells) / len(s.Axes[0].Values)
	pointsOf := func(line int, value func(*Cell) float64) (points plotter.XYs) {
		for x := range s.Axes[0].Values {
			if y := value(s.Cells[x*lines+line]); !math.IsNaN(y) {
				points = append(points, plotter.XY{X: float64(x), Y: y / perValue})
			}
		}
		return points
	}
	var offered *plotter.Line
	failures := &plotter.Scatter{GlyphStyle: draw.GlyphStyle{Color: inkColor, Shape: draw.CrossGlyph{}, Radius: vg.Points(6)}}
	for line := range lines {
		s.addLine(p, line, pointsOf(line, m.figure))
		if points := pointsOf(line, func(c *Cell) float64 { return s.offeredBeside(m, c) }); len(points) > 0 {
			dotted := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: markColor, Width: vg.Points(1), Dashes: []vg.Length{vg.Points(1), vg.Points(2)}}}
			p.Add(dotted)
			offered = dotted
		}
		failures.XYs = append(failures.XYs, pointsOf(line, func(c *Cell) float64 {
			if c.Result.Verdict == Pass {
				return math.NaN()
			}
			return m.figure(c)
		})...)
	}
	if offered != nil {
		p.Legend.Add("offered", offered)
	}
	if len(failures.XYs) > 0 {
		p.Add(failures)
		p.Legend.Add("does not pass", failures)
	}
	var ticks plot.ConstantTicks
	for x, value := range s.Axes[0].Values {
		ticks = append(ticks, plot.Tick{Value: float64(x), Label: phrase.When(x%(1+len(s.Axes[0].Values)/16) == 0, plotText(value))})
	}
	p.X.Tick.Marker, p.X.Min, p.X.Max = ticks, -0.2, float64(len(ticks)-1)+0.2
	p.Y.Min, p.Y.Max = 0, cmp.Or(top/perValue, 1)*1.15
	if least > 0 && top > 100*least {
		p.Y.Scale, p.Y.Tick.Marker, p.Y.Label.Text = plot.LogScale{}, decadeTicks{}, label+" (logarithmic)"
		p.Y.Min, p.Y.Max = least/perValue/2, 2*top/perValue
	}
	return p
}

func (*Sweep) offeredBeside(m *measure, c *Cell) float64 {
	if m.file != "throughput" || c.Result.Seeds == 0 {
		return math.NaN()
	}
	return orNaN(c.Offered)
}

var lineGlyphs = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}}

func (s *Sweep) addLine(p *plot.Plot, line int, points plotter.XYs) {
	color := palette[line%len(palette)]
	joined := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: color, Width: vg.Points(1.5)}}
	dots := &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: color, Shape: lineGlyphs[line%len(lineGlyphs)], Radius: vg.Points(3.5)}}
	if len(points) > 0 {
		p.Add(joined, dots)
	}
	if len(s.Axes) > 1 {
		name := s.Axes[1].Path[strings.LastIndex(s.Axes[1].Path, ".")+1:]
		p.Legend.Add(plotText(name+" = "+s.Axes[1].Values[line]), joined, dots)
	}
}
