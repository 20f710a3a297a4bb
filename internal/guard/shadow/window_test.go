package shadow

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed; flags on the command line still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// granules lists the shadow bytes that Clear reads for an address.
func (w Window) granules(address int64) (read []int64) {
	for _, l := range w.loads {
		for i := range l.bytes {
			read = append(read, (address+w.First)/Granule+l.at+i)
		}
	}
	if w.tail {
		read = append(read, (address+w.Last)/Granule)
	}
	return read
}

func TestWindowReadsEveryProbedGranuleAndNoneOutside(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		reach := rapid.SampledFrom([]int64{8, 40, 200, 4000}).Draw(t, "reach")
		probes := rapid.SliceOfN(rapid.Int64Range(-reach, reach), 1, 12).Draw(t, "probes")
		w := NewWindow(probes)
		for address := int64(1 << 20); address < 1<<20+Granule; address++ {
			read := w.granules(address)
			for _, probe := range probes {
				if !slices.Contains(read, (address+probe)/Granule) {
					t.Fatalf("at alignment %d, %+v misses the probe at %d", address%Granule, w, probe)
				}
			}
			if slices.Min(read) < (address+slices.Min(probes))/Granule || slices.Max(read) > (address+slices.Max(probes))/Granule {
				t.Fatalf("at alignment %d, %+v reads outside its probes", address%Granule, w)
			}
		}
	})
}
