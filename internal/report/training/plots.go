package training

import (
	"bytes"
	"image/color"
	"path/filepath"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/memward/memward/internal/watch/sites"
	"github.com/memward/memward/internal/watch/train"
)

func blue(alpha uint8) color.Color { return color.NRGBA{31, 119, 180, alpha} }

func red(alpha uint8) color.Color { return color.NRGBA{214, 39, 40, alpha} }

// Plots gives PNG files by name. Only a result that was evaluated has more than the importance.
func Plots(r *train.Result) map[string][]byte {
	files := map[string][]byte{"importance.png": render(7, 5, 1, importance(r))}
	if totals := slices.Concat(r.LeftOut, r.HeldOut); len(totals) > 0 {
		files["scores.png"] = render(8, 4, 1, scores(totals[len(totals)-1]))
		const columns = 2
		panels := predictions(r)
		files["prediction.png"] = render(11, 2.6*float64((len(panels)+columns-1)/columns), columns, panels...)
	}
	return files
}

func render(width, height float64, columns int, panels ...*plot.Plot) []byte {
	const pad = 4 * vg.Millimeter
	image := vgimg.New(vg.Length(width)*vg.Inch, vg.Length(max(height, 1))*vg.Inch)
	tiles := draw.Tiles{Rows: (len(panels) + columns - 1) / columns, Cols: columns, PadX: pad, PadY: pad, PadLeft: pad, PadRight: pad, PadTop: pad, PadBottom: pad}
	for i, panel := range panels {
		panel.Draw(tiles.At(draw.New(image), i%columns, i/columns))
	}
	var png bytes.Buffer
	_, _ = vgimg.PngCanvas{Canvas: image}.WriteTo(&png) // a Buffer never fails
	return png.Bytes()
}

func bars(values plotter.Values, width vg.Length, colour color.Color) *plotter.BarChart {
	return &plotter.BarChart{Values: values, Width: width, Color: colour}
}

func importance(r *train.Result) *plot.Plot {
	var values plotter.Values
	var names []string
	for _, i := range slices.Backward(byImportance(r)) {
		values, names = append(values, r.Importance[i]), append(names, sites.FeatureNames()[i])
	}
	p, chart := plot.New(), bars(values, 10, blue(255))
	p.Title.Text, p.X.Label.Text, chart.Horizontal = "Feature importance", "Share of the gain", true
	p.Add(chart)
	p.NominalY(names...)
	return p
}

func scores(c train.Comparison) *plot.Plot {
	const width = 22
	p := plot.New()
	p.Title.Text = "Sites of programs that were not trained on"
	p.Add(plotter.NewGrid())
	for i, s := range []train.Score{c.Model, c.Slope} {
		chart := bars(plotter.Values{s.Alone.Precision(), s.Alone.Recall(), s.Alone.F1(), s.AUC, s.Verdicts.Precision(), s.Verdicts.Recall(), s.Verdicts.F1()},
			width, []color.Color{blue(255), color.Gray{170}}[i])
		chart.Offset = width * (vg.Length(i) - 0.5)
		p.Add(chart)
		p.Legend.Add([]string{"model", "slope rule"}[i], chart)
	}
	p.NominalX("precision\nalone", "recall\nalone", "F1\nalone", "AUC", "precision\nof verdicts", "recall\nof verdicts", "F1\nof verdicts")
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max, p.Legend.Top = -0.5, 6.5, 0, 1.15, true
	return p
}

func predictions(r *train.Result) (panels []*plot.Plot) {
	traces, courses := r.Courses()
	for i, path := range traces {
		p := plot.New()
		p.Title.Text = filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path)) + ": leaking sites red, healthy blue"
		p.X.Label.Text, p.Y.Label.Text = "Epoch", "Probability"
		p.Add(plotter.NewGrid())
		for _, course := range courses[i] {
			line := &plotter.Line{LineStyle: draw.LineStyle{Color: blue(130), Width: 1}}
			if course.Leaks {
				line.Color = red(200)
			}
			for epoch, probability := range course.Probability {
				line.XYs = append(line.XYs, plotter.XY{X: float64(epoch), Y: float64(probability)})
			}
			p.Add(line)
		}
		p.Y.Min, p.Y.Max = 0, 1
		panels = append(panels, p)
	}
	return panels
}
