package reports

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/warren/warren/reports/phrase"
)

// Plots are the charts of one run, or of many together.
type Plots struct {
	subject string
	charts  []chart
	marks   []mark
}

// Plots closes the timeline.
func (t *Timeline) Plots(subject string) *Plots {
	return &Plots{subject, t.charts(len(t.cast.Queues)), t.marks()}
}

// Outline is what one run adds to the plots of many.
type Outline struct {
	charts []chart
	marks  []mark
}

// Outline closes the timeline.
func (t *Timeline) Outline() Outline { return Outline{t.charts(4 * len(palette)), t.marks()} }

// AcrossSeeds returns the plots of many runs, with the faults that all of them have.
func AcrossSeeds(subject string, runs []Outline) *Plots {
	p := &Plots{subject: subject, marks: runs[0].marks}
	for i := range runs[0].charts {
		var charts []chart
		for _, run := range runs {
			charts = append(charts, run.charts[i])
			p.marks = slices.DeleteFunc(p.marks, func(m mark) bool { return !slices.Contains(run.marks, m) })
		}
		p.charts = append(p.charts, acrossSeeds(charts))
	}
	return p
}

// Write saves each chart in a folder as SVG, PNG and CSV, and returns the paths.
func (p *Plots) Write(folder string) (paths []string, err error) {
	for i := range p.charts {
		written, err := writeImages(p.draw(&p.charts[i]), filepath.Join(folder, p.charts[i].file))
		table := filepath.Join(folder, p.charts[i].file+".csv")
		if err = cmp.Or(err, writeCSV(table, p.charts[i].rows())); err != nil {
			return paths, err
		}
		paths = append(append(paths, written...), table)
	}
	return paths, nil
}

func writeImages(p *plot.Plot, stem string) ([]string, error) {
	svg, png := stem+".svg", stem+".png"
	return []string{svg, png}, cmp.Or(WriteFile(svg, render(p, "svg", 10*vg.Inch)), WriteFile(png, render(p, "png", 10*vg.Inch)))
}

func render(p *plot.Plot, format string, width vg.Length) []byte {
	const margin = vg.Inch / 8
	canvas, err := draw.NewFormattedCanvas(width, 2*vg.Inch+width/4, format)
	whole := draw.New(canvas)
	fill(whole, color.White, whole.Rectangle)
	// The legend goes beside the axes, where it can hide nothing.
	bare, inside := *p, draw.Crop(whole, margin, -margin, margin, -margin)
	bare.Legend = plot.NewLegend()
	bare.Draw(draw.Crop(inside, 0, -p.Legend.Rectangle(inside).Size().X-margin, 0, 0))
	p.Legend.Draw(draw.Crop(inside, 0, 0, 0, -2*margin))
	var image bytes.Buffer
	if _, written := canvas.WriteTo(&image); errors.Join(err, written) != nil {
		panic(errors.Join(err, written)) // the formats are known, and a buffer takes anything
	}
	if format == "png" {
		return image.Bytes()
	}
	// Few machines have the font that the text was measured in, but Arial has the same widths.
	return bytes.ReplaceAll(image.Bytes(), []byte(`style="font-family:Liberation Sans;`), []byte(`style="font-family:Liberation Sans,Arial,sans-serif;`))
}

// unitFor returns the unit that people would measure a time in.
func unitFor(d time.Duration) (time.Duration, string) {
	switch {
	case d < time.Second:
		return time.Millisecond, "milliseconds"
	case d < 10*time.Minute:
		return time.Second, "seconds"
	case d < 3*time.Hour:
		return time.Minute, "minutes"
	case d < 72*time.Hour:
		return time.Hour, "hours"
	}
	return 24 * time.Hour, "days"
}

func (s *series) top() (top float64) {
	for _, value := range slices.Concat(s.values, s.high) {
		if value > top {
			top = value
		}
	}
	return top
}

// shown returns the series that are ever above zero, of as many groups as there are colours.
func (c *chart) shown() (lines []series, colors map[string]color.Color, left int) {
	colors, beyond := map[string]color.Color{}, map[string]bool{}
	for i, s := range c.series {
		switch {
		case c.shape == rates && s.top() > 0: // a stage keeps its colour from plot to plot
			colors[s.group] = palette[i]
		case s.top() == 0:
			continue
		case colors[s.group] != nil:
		case len(colors) == len(palette):
			beyond[s.group] = true
			continue
		default:
			colors[s.group] = palette[len(colors)]
		}
		lines = append(lines, s)
	}
	return lines, colors, len(beyond)
}

// usualRate is for keeping the catching up after an outage from flattening the rest against the axis.
func usualRate(lines []series) (usual float64) {
	for _, s := range lines {
		if flowing := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(s.values), func(rate float64) bool { return rate == 0 }))); len(flowing) > 0 {
			usual = max(usual, flowing[(len(flowing)-1)/2])
		}
	}
	return usual
}

func (p *Plots) draw(c *chart) *plot.Plot {
	lines, colors, left := c.shown()
	var top float64
	for _, s := range lines {
		top = max(top, s.top())
	}
	unit, unitName := unitFor(c.span)
	perValue, label := 1.0, c.unit
	if c.unit == "" {
		latencyUnit, name := unitFor(time.Duration(top * float64(time.Second)))
		perValue, label = latencyUnit.Seconds(), name
	}
	if c.shape == levels {
		top = max(top, 4) // so that no tick is a fraction of a message
	}
	if usual := usualRate(lines); c.shape == rates && usual > 0 && top > 6*usual {
		top, label = 3*usual, label+english.Sprintf(" (peak: %.0f)", top)
	}
	drawn := newPlot(c.title+phrase.When(left > 0, fmt.Sprintf(" (%d more in the CSV)", left))+": "+p.subject, "virtual time, in "+unitName, label)
	marks := placeMarks(p.marks, unit, c.span)
	drawn.Add(marks, faintGrid())
	points := func(values []float64) plotter.XYs { return c.points(values, unit, perValue) }
	for _, s := range lines {
		if s.low != nil {
			drawn.Add(&band{points(s.low), points(s.high), colors[s.group], c.shape == samples})
		}
	}
	for i, s := range lines {
		style := draw.LineStyle{Color: colors[s.group], Width: vg.Points(1.7)}
		if s.dashed {
			style.Dashes = []vg.Length{vg.Points(4), vg.Points(3)}
		}
		var line legendPlotter = &plotter.Line{XYs: points(s.values), LineStyle: style}
		if c.shape == samples {
			line = &plotter.Scatter{XYs: points(s.values), GlyphStyle: draw.GlyphStyle{Color: style.Color, Shape: dot{}, Radius: vg.Points(2.6 - 0.7*float64(i))}}
		}
		drawn.Add(line)
		drawn.Legend.Add(plotText(shorten(Printable(s.group), 22)+strings.Replace(s.name()[len(s.group):], "unacknowledged", "unacked", 1)), line)
	}
	if len(lines) == 0 {
		drawn.Legend.Add("no messages")
	}
	drawn.Add(markLabels(marks))
	drawn.X.Min, drawn.X.Max = 0, float64(c.span)/float64(unit)
	drawn.Y.Min, drawn.Y.Max = 0, cmp.Or(top/perValue, 1)*headroom
	return drawn
}

type legendPlotter interface {
	plot.Plotter
	plot.Thumbnailer
}

// points returns a dot for each sample, or else the corners of a staircase.
func (c *chart) points(values []float64, unit time.Duration, perValue float64) (points plotter.XYs) {
	at := func(step int) float64 { return float64(min(time.Duration(step)*c.step, c.span)) / float64(unit) }
	for i, value := range values {
		switch y := value / perValue; {
		case math.IsNaN(value):
		case c.shape == samples:
			points = append(points, plotter.XY{X: (at(i) + at(i+1)) / 2, Y: y})
		case i > 0 && value == values[i-1]:
			points[len(points)-1].X = at(i + 1)
		default:
			points = append(points, plotter.XY{X: at(i), Y: y}, plotter.XY{X: at(i + 1), Y: y})
		}
	}
	return points
}
