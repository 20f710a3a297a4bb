package live

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/memward/memward/internal/watch"
	"github.com/memward/memward/internal/watch/sites"
)

// Metrics serves the latest status. It has only the top sites, which bounds the series.
type Metrics struct {
	// URL is where they are.
	URL    string
	server http.Server
	latest atomic.Pointer[watch.Status]
}

// Serve listens at an address. With no host, that is on loopback.
func Serve(address string) (*Metrics, error) {
	if !strings.Contains(strings.TrimPrefix(address, ":"), ":") {
		address = "127.0.0.1:" + strings.TrimPrefix(address, ":")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics: %w\n  Give --metrics a free address, such as 127.0.0.1:9464", err)
	}
	m, registry, routes := &Metrics{URL: "http://" + listener.Addr().String() + "/metrics"}, prometheus.NewRegistry(), http.NewServeMux()
	m.latest.Store(&watch.Status{})
	registry.MustRegister(prometheus.CollectorFunc(m.collect))
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
	m.server = http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	go func() { _ = m.server.Serve(listener) }() // it ends with Close
	return m, nil
}

// Show replaces what is served.
func (m *Metrics) Show(s watch.Status) { m.latest.Store(&s) }

// Close stops serving.
func (m *Metrics) Close() { m.server.Close() }

func (m *Metrics) collect(out chan<- prometheus.Metric) {
	s := m.latest.Load()
	add := func(name, help string, value float64, labels prometheus.Labels) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("memward_watch_"+name, help, nil, labels), kind, value)
	}
	add("processes", "Processes that are watched.", float64(s.Watched), nil)
	add("leaks", "Sites with a verdict.", float64(s.Leaks), nil)
	add("samples_total", "Sampled allocations.", float64(s.Samples), nil)
	add("dropped_samples_total", "Samples for which there was no room.", float64(s.LostSamples), nil)
	add("dropped_frees_total", "Frees for which there was no room.", float64(s.LostFrees), nil)
	for _, r := range s.Rows {
		labels := prometheus.Labels{"site": fmt.Sprintf("%016x", r.Site), "program": strings.ToValidUTF8(r.Name, "?"), "calls": strings.ToValidUTF8(describe(r), "?")}
		hasVerdict := 0.0
		if r.State >= sites.NearLimit {
			hasVerdict = 1
		}
		add("site_live_bytes", "What a site has allocated and not freed.", float64(r.LiveBytes), labels)
		add("site_growth_bytes_per_second", "How fast that rises, if it does so steadily.", r.BytesPerHour/3600, labels)
		add("site_leak_probability", "The model's probability that a site leaks.", r.Probability, labels)
		add("site_leaking", "1 if a site has a verdict.", hasVerdict, labels)
	}
}
