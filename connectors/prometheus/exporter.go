package prometheus

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

// exporter collects the series of all sinks. It describes none beforehand, since they come and go. It is safe for concurrent use.
type exporter struct {
	mu         sync.Mutex
	sinks      []*sink // oldest first
	registered bool
}

func (e *exporter) add(s *sink, registry prometheus.Registerer) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.sinks = append(slices.DeleteFunc(e.sinks, (*sink).isGone), s); e.registered {
		return nil
	}
	e.registered = true
	return registry.Register(e)
}

func (*exporter) Describe(chan<- *prometheus.Desc) {}

// Collect lets the newest job give a series that several have, since a repeated one would fail the scrape.
func (e *exporter) Collect(out chan<- prometheus.Metric) {
	e.mu.Lock()
	e.sinks = slices.DeleteFunc(e.sinks, (*sink).isGone)
	sinks := slices.Clone(e.sinks)
	e.mu.Unlock()

	seen := map[seriesID]bool{}
	for _, s := range slices.Backward(sinks) {
		if s.stale == nil || !s.stale() {
			s.collect(out, seen)
		}
	}
}

type seriesID struct{ metric, labelNames, labelValues string }

func (s *sink) isGone() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.withdrawn || s.dropped != nil && s.dropped()
}

func (s *sink) collect(out chan<- prometheus.Metric, seen map[seriesID]bool) {
	s.mu.Lock()
	rows := maps.Clone(s.rows) // so that a slow scrape holds up no batch
	s.mu.Unlock()

	names := strings.Join(s.labels, ",")
	for key, row := range rows {
		labels, values := strings.Split(key, endOfField)[:len(s.labels)], strings.Split(string(row), endOfField)
		for i, g := range s.gauges {
			id := seriesID{g.name, names, key}
			if value, err := strconv.ParseFloat(values[i], 64); err == nil && !seen[id] { // NULL is empty, and has no series
				seen[id] = true
				out <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, value, labels...)
			}
		}
	}
}
