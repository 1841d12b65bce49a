package reports

import (
	"bytes"
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/warren/warren/sim/history"
)

// palette is Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []color.Color{
	color.RGBA{0, 114, 178, 255}, color.RGBA{230, 159, 0, 255}, color.RGBA{0, 158, 115, 255},
	color.RGBA{204, 121, 167, 255}, color.RGBA{86, 180, 233, 255}, color.RGBA{213, 94, 0, 255},
}

// series is one line of a plot, with times in seconds.
type series struct {
	name   string
	color  color.Color
	points plotter.XYs
	dots   bool // its points stand alone
}

type chart struct {
	file, title, unit string
	series            []series
	ceiling           float64 // above which lines may run off the top; zero for none
}

// WritePlots draws throughput, backlog and latency into a folder, as SVG and PNG, and returns the paths.
func (t *Timeline) WritePlots(subject, folder string) ([]string, error) {
	var paths []string
	for _, c := range []chart{t.throughputChart(), t.backlogChart(), t.latencyChart()} {
		p, err := t.draw(c, subject)
		if err != nil {
			return nil, err
		}
		for _, format := range []string{"svg", "png"} {
			path := filepath.Join(folder, c.file+"."+format)
			if err := writeImage(p, format, path); err != nil {
				return nil, err
			}
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func writeImage(p *plot.Plot, format, path string) error {
	const margin = vg.Inch / 8
	canvas, err := draw.NewFormattedCanvas(10*vg.Inch, 4.5*vg.Inch, format)
	if err != nil {
		return err
	}
	whole := draw.New(canvas)
	fill(whole, color.White, whole.Rectangle)
	p.Draw(draw.Crop(whole, margin, -2*margin, margin, -margin))
	var image bytes.Buffer
	if _, err := canvas.WriteTo(&image); err != nil {
		return err
	}
	return WriteFile(path, image.Bytes())
}

func (t *Timeline) startOf(bucket int) float64 { return (time.Duration(bucket) * t.width).Seconds() }

func (t *Timeline) throughputChart() chart {
	// A bucket that holds only a few messages would draw the rounding, not the rate.
	const enough = 40
	counts := []int64{1}
	for _, b := range t.buckets {
		if most := slices.Max(b.counts[:]); most > 0 {
			counts = append(counts, most)
		}
	}
	slices.Sort(counts)
	typical := counts[len(counts)/2]
	together := int(min(4, (enough+typical-1)/typical))
	c := chart{file: "throughput", title: "Throughput", unit: "messages a second"}
	for f, name := range []string{published: "published", confirmed: "confirmed", applied: "applied"} {
		line, flowed := series{name: name, color: palette[f]}, false
		for i := 0; i < len(t.buckets); i += together {
			group := t.buckets[i:min(i+together, len(t.buckets))]
			var n int64
			for _, b := range group {
				n += b.counts[f]
			}
			rate := float64(n) / t.startOf(len(group))
			line.points = append(line.points, plotter.XY{X: t.startOf(i), Y: rate}, plotter.XY{X: t.startOf(i + len(group)), Y: rate})
			flowed = flowed || n > 0
		}
		if flowed {
			c.series = append(c.series, line)
		}
	}
	c.cutOffBursts()
	return c
}

// cutOffBursts keeps the catching up after an outage from flattening the rest against the axis.
func (c *chart) cutOffBursts() {
	var usual, peak float64
	for _, s := range c.series {
		var rates []float64
		for _, point := range s.points {
			if point.Y > 0 {
				rates = append(rates, point.Y)
			}
		}
		slices.Sort(rates)
		usual, peak = max(usual, rates[(len(rates)-1)/2]), max(peak, rates[len(rates)-1])
	}
	if peak > 6*usual {
		c.ceiling = 3 * usual
		c.unit += english.Sprintf(" (peak: %.0f)", peak)
	}
}

func (t *Timeline) backlogChart() chart {
	c := chart{file: "backlog", title: "Backlog", unit: "messages not yet handled"}
	backlogs := t.backlogs()
	queues := slices.SortedFunc(maps.Keys(backlogs), func(a, b history.QueueID) int {
		return cmp.Or(cmp.Compare(slices.Max(backlogs[b]), slices.Max(backlogs[a])), cmp.Compare(a, b))
	})
	if len(queues) > len(palette) {
		c.title = fmt.Sprintf("Backlog of the %d deepest of %d queues", len(palette), len(queues))
		queues = queues[:len(palette)]
	}
	for rank, queue := range queues {
		line := series{name: t.cast.Queues[queue], color: palette[rank]}
		for i, depth := range backlogs[queue] {
			line.points = append(line.points, plotter.XY{X: t.startOf(i), Y: float64(depth)})
			if i < len(t.buckets) {
				line.points = append(line.points, plotter.XY{X: t.startOf(i + 1), Y: float64(depth)})
			}
		}
		c.series = append(c.series, line)
	}
	return c
}

func (t *Timeline) latencyChart() chart {
	var longest time.Duration
	for _, b := range t.buckets {
		longest = max(longest, b.latency.longest)
	}
	unit, unitName := unitFor(longest)
	c := chart{file: "latency", title: "Latency from due to applied", unit: unitName}
	for rank, percent := range []float64{99, 50} {
		line := series{name: fmt.Sprintf("p%.0f", percent), color: palette[rank], dots: true}
		for i := range t.buckets {
			if l := &t.buckets[i].latency; l.histogram != nil {
				line.points = append(line.points, plotter.XY{X: t.startOf(i) + t.startOf(1)/2, Y: float64(l.percentile(percent)) / float64(unit)})
			}
		}
		if len(line.points) > 0 {
			c.series = append(c.series, line)
		}
	}
	return c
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

func (t *Timeline) draw(c chart, subject string) (*plot.Plot, error) {
	span := time.Duration(max(len(t.buckets), 1)) * t.width
	unit, unitName := unitFor(span)
	p := newPlot(Printable(c.title+": "+subject), "virtual time, in "+unitName, c.unit)
	marks := t.marks(unit, span)
	p.Add(marks, faintGrid())
	top := 0.0
	for i, s := range c.series {
		for j := range s.points {
			s.points[j].X /= unit.Seconds()
			top = max(top, s.points[j].Y)
		}
		line, dots, err := plotter.NewLinePoints(s.points)
		if err != nil {
			return nil, err
		}
		// Lines often coincide, so each is thinner than the one under it.
		line.Color, line.Width = s.color, vg.Points(min(3, 0.6+0.8*float64(len(c.series)-i)))
		dots.Color, dots.Shape, dots.Radius = s.color, dotShape, vg.Points(max(1.2, 2.4-float64(i)))
		if s.dots {
			p.Add(dots)
			p.Legend.Add(Printable(s.name), dots)
		} else {
			p.Add(line)
			p.Legend.Add(Printable(s.name), line)
		}
	}
	if len(c.series) == 0 {
		p.Legend.Add("no messages")
	}
	p.Add(markLabels(marks))
	p.X.Min, p.X.Max = 0, float64(span)/float64(unit)
	p.Y.Min, p.Y.Max = 0, cmp.Or(c.ceiling, top, 1)*headroom
	return p, nil
}
