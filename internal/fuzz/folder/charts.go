package folder

import (
	"bytes"
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// panel is one line against time.
type panel struct {
	title  string
	colour color.RGBA
	value  func(sample) float64
}

// SaveCharts draws the history.
func (f *Folder) SaveCharts() error {
	history := f.samples()
	for name, panels := range map[string][]panel{
		"performance_chart.png": {
			{"Executions per second", color.RGBA{31, 119, 180, 255}, func(s sample) float64 { return s.rate }},
			{"Edges reached", color.RGBA{44, 140, 44, 255}, func(s sample) float64 { return float64(s.edges) }},
		},
		"anomaly_trend_chart.png": {
			{"Distinct crashes", color.RGBA{214, 39, 40, 255}, func(s sample) float64 { return float64(s.crashes) }},
			{"Distinct hangs", color.RGBA{230, 120, 0, 255}, func(s sample) float64 { return float64(s.hangs) }},
		},
	} {
		if err := f.write(chart(history, panels), plotDir, name); err != nil {
			return err
		}
	}
	return nil
}

func chart(history []sample, panels []panel) []byte {
	var plots [][]*plot.Plot
	for _, p := range panels {
		plots = append(plots, []*plot.Plot{p.plot(history)})
	}
	const pad = 4 * vg.Millimeter
	image := vgimg.New(8*vg.Inch, 6*vg.Inch)
	tiles := draw.Tiles{Rows: len(panels), Cols: 1, PadY: pad, PadLeft: pad, PadRight: pad, PadTop: pad, PadBottom: pad}
	for i, row := range plot.Align(plots, tiles, draw.New(image)) {
		plots[i][0].Draw(row[0])
	}
	var png bytes.Buffer
	_, _ = vgimg.PngCanvas{Canvas: image}.WriteTo(&png) // a Buffer never fails
	return png.Bytes()
}

func (p panel) plot(history []sample) *plot.Plot {
	unit, seconds := "Seconds", 1.0
	if n := len(history); n > 0 && history[n-1].second > 5*3600 {
		unit, seconds = "Hours", 3600
	} else if n > 0 && history[n-1].second > 300 {
		unit, seconds = "Minutes", 60
	}
	line := &plotter.Line{LineStyle: draw.LineStyle{Color: p.colour, Width: vg.Points(1.5)}, StepStyle: plotter.PostStep}
	for _, s := range history {
		line.XYs = append(line.XYs, plotter.XY{X: float64(s.second) / seconds, Y: p.value(s)})
	}
	drawn := plot.New()
	drawn.Title.Text, drawn.X.Label.Text = p.title, unit
	drawn.Add(plotter.NewGrid(), line)
	drawn.X.Min, drawn.X.Max, drawn.Y.Min, drawn.Y.Max = 0, max(1, drawn.X.Max), 0, 1.1*max(1, drawn.Y.Max)
	drawn.X.Tick.Marker, drawn.Y.Tick.Marker = plot.TickerFunc(wholeTicks), plot.TickerFunc(wholeTicks)
	return drawn
}

// wholeTicks marks up to ten round numbers from 0 on.
func wholeTicks(_, high float64) (ticks []plot.Tick) {
	step := max(1, math.Pow10(int(math.Log10(high))-1))
	for _, factor := range []float64{2, 2.5, 2} {
		if high/step > 10 {
			step *= factor
		}
	}
	for value := 0.0; value <= high; value += step {
		ticks = append(ticks, plot.Tick{Value: value, Label: fmt.Sprintf("%.0f", value)})
	}
	return ticks
}
