package watch

import (
	"fmt"
	"testing"
)

func TestLongHistoryStaysBoundedAndSpread(t *testing.T) {
	const last = 100_000
	var points [][2]float64
	for second := range last + 1 {
		points = thinned(append(points, [2]float64{float64(second), 1}))
	}
	if len(points) != mostPoints || points[0][0] != 0 || points[mostPoints-1][0] != last {
		t.Fatalf("%d points, from %v to %v", len(points), points[0], points[len(points)-1])
	}
	for i := range points[1:] {
		if gap := points[i+1][0] - points[i][0]; gap > 3*last/mostPoints {
			t.Errorf("a gap of %v after %v", gap, points[i][0])
		}
	}
}

func TestOnlyTheLatestSeriesAreKept(t *testing.T) {
	dir := t.TempDir()
	for i := range 30 {
		series := Series{Version: seriesVersion, ID: fmt.Sprintf("%02d", i), Sites: []SiteSeries{{Points: [][2]float64{{1, 2}}}}}
		if err := makeRoomForSeries(dir); err != nil {
			t.Fatal(err)
		}
		if err := series.save(dir); err != nil {
			t.Fatal(err)
		}
	}
	if all := ReadSeries(dir); len(all) != mostSeries || all[0].ID != "29" {
		t.Errorf("kept %+v", all)
	}
}

func FuzzParseSeries(f *testing.F) {
	f.Add([]byte(`{"version":1,"sites":[{"points":[[1,2]]}]}`))
	f.Add([]byte(`{"version":1,"sites":[{}]}`))
	f.Add([]byte(`{"version":2,"sites":[{"points":[[1,2]]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, ok := parseSeries(data); ok && (s.Version != seriesVersion || len(s.Sites[0].Points) == 0) {
			t.Errorf("accepted %+v", s)
		}
	})
}
