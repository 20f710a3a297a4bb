package finding

import "github.com/dustin/go-humanize"

// Growth is what watch has measured of a leak.
type Growth struct {
	// Program and Process are of the first process that showed it.
	Program      string  `json:"program"`
	Process      int     `json:"process"`
	BytesPerHour int64   `json:"bytes_per_hour"`
	Probability  float64 `json:"probability"`
	// Of Samples that were alive at the verdict, Unreferenced had no pointer to them.
	Samples      int `json:"samples"`
	Unreferenced int `json:"unreferenced"`
	// SecondsToLimit is nil if no limit is known.
	LimitBytes     int64  `json:"limit_bytes,omitempty"`
	SecondsToLimit *int64 `json:"seconds_to_limit,omitempty"`
	// Profile is the heap at the verdict, for pprof.
	Profile string `json:"profile,omitempty"`
}

// Plus is the growth of two sites together.
func (g Growth) Plus(other Growth) Growth {
	rate := g.BytesPerHour + other.BytesPerHour
	if g.SecondsToLimit != nil && rate > 0 {
		g.SecondsToLimit = new(int64(float64(*g.SecondsToLimit) * float64(g.BytesPerHour) / float64(rate)))
	}
	g.BytesPerHour, g.Probability = rate, max(g.Probability, other.Probability)
	g.Samples, g.Unreferenced = g.Samples+other.Samples, g.Unreferenced+other.Unreferenced
	return g
}

// Watching says how complete a watch was.
type Watching struct {
	Seconds        float64 `json:"seconds"`
	Way            string  `json:"way"`
	Processes      int     `json:"processes"`
	Samples        int64   `json:"samples"`
	DroppedSamples int64   `json:"dropped_samples"`
	DroppedFrees   int64   `json:"dropped_frees"`
	// Overhead is the share of the time that uprobes on an allocator took.
	Overhead float64 `json:"overhead,omitempty"`
	// Partial has the reasons that a leak may have been missed.
	Partial []string `json:"partial,omitempty"`
	// Growing has the fastest of the sites that grew at the end, and are no finding.
	Growing []GrowingSite `json:"growing,omitempty"`
}

// GrowingSite is memory that grows while it is referenced, as a cache does.
type GrowingSite struct {
	Location     Location `json:"location"`
	Bytes        int64    `json:"bytes"`
	BytesPerHour int64    `json:"bytes_per_hour"`
}

// Size words a number of bytes.
func Size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }
