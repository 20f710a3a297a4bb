package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// chart is one panel of a figure.
type chart struct {
	title, x, y string
	logY        bool
	// share says that y is a percentage, and dense that the points are too many to mark.
	share, dense bool
	series       []series
}

type series struct {
	name   string
	points plotter.XYs
}

func (c *chart) add(name string, x, y float64) {
	i := slices.IndexFunc(c.series, func(s series) bool { return s.name == name })
	if i < 0 {
		i, c.series = len(c.series), append(c.series, series{name: name})
	}
	c.series[i].points = append(c.series[i].points, plotter.XY{X: x, Y: y})
}

func (c *chart) plot() (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = c.title, c.x, c.y
	p.Add(plotter.NewGrid())
	for i, s := range c.series {
		line, marks, err := plotter.NewLinePoints(s.points)
		if err != nil {
			return nil, err
		}
		line.Color, line.Dashes = plotutil.DarkColors[i], plotutil.Dashes(i)
		marks.Color, marks.Shape = line.Color, plotutil.Shape(i)
		if line.Width = vg.Points(1.4); c.dense {
			// Only the end is marked.
			marks.XYs = marks.XYs[len(marks.XYs)-1:]
		}
		p.Add(line, marks)
		p.Legend.Add(s.name, line, marks)
	}
	c.layOutAxes(p)
	return p, nil
}

// layOutAxes leaves the legend a place of its own: under the lines of a share, and above others.
func (c *chart) layOutAxes(p *plot.Plot) {
	p.Legend.Top, p.Legend.Left = !c.share, !c.share
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(plainTicks), plot.TickerFunc(plainTicks)
	if !c.dense && len(c.series) > 0 {
		var ticks plot.ConstantTicks
		for _, point := range c.series[0].points {
			ticks = append(ticks, plot.Tick{Value: point.X, Label: fmt.Sprint(point.X)})
		}
		p.X.Tick.Marker = ticks
	}
	switch {
	case c.share:
		p.Y.Min, p.Y.Max = 0, 102
	case c.logY:
		p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
		p.Y.Min /= 2
		p.Y.Max *= max(2, math.Pow(p.Y.Max/p.Y.Min, 0.3))
	default:
		p.Y.Min, p.Y.Max = 0, p.Y.Max*1.35
	}
}

// plainTicks are the default ones without needless decimals.
func plainTicks(low, high float64) []plot.Tick {
	ticks := plot.DefaultTicks{}.Ticks(low, high)
	for i, tick := range ticks {
		if !tick.IsMinor() {
			ticks[i].Label = fmt.Sprintf("%.9g", tick.Value)
		}
	}
	return ticks
}

// logTicks labels 1, 2 and 5 in each decade, in plain digits.
func logTicks(low, high float64) (ticks []plot.Tick) {
	for exponent := int(math.Floor(math.Log10(low))); math.Pow10(exponent) <= high; exponent++ {
		for _, digit := range []float64{1, 2, 5} {
			value := digit * math.Pow10(exponent)
			ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'f', max(0, -exponent), 64)})
		}
	}
	return ticks
}

// save draws charts side by side into NAME.FORMAT, and writes their numbers to NAME.tsv.
func save(dir, name, format string, charts ...*chart) error {
	canvas, err := draw.NewFormattedCanvas(vg.Length(len(charts))*4.2*vg.Inch, 3.6*vg.Inch, format)
	if err != nil {
		return err
	}
	const pad = 4 * vg.Millimeter
	tiles := draw.Tiles{Rows: 1, Cols: len(charts), PadX: pad, PadLeft: pad, PadRight: pad, PadTop: pad, PadBottom: pad}
	numbers := "title\tseries\tx axis\tx\ty axis\ty\n"
	for i, c := range charts {
		p, err := c.plot()
		if err != nil {
			return err
		}
		p.Draw(tiles.At(draw.New(canvas), i, 0))
		for _, s := range c.series {
			for _, point := range s.points {
				numbers += fmt.Sprintf("%s\t%s\t%s\t%.8g\t%s\t%.8g\n", c.title, s.name, c.x, point.X, c.y, point.Y)
			}
		}
	}
	var image bytes.Buffer
	if _, err := canvas.WriteTo(&image); err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	return errors.Join(os.WriteFile(path+"."+format, image.Bytes(), 0o644), os.WriteFile(path+".tsv", []byte(numbers), 0o644))
}
