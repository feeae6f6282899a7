// Package monitor makes the status line of a job: its figures, and why nothing is coming out.
package monitor

import (
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/scheduler"
)

const (
	// ratePeriod is the time over which the rate is taken.
	ratePeriod = 2 * time.Second
	// diagnosisPeriod is the least time between two looks at the operators' timers, which may be many.
	diagnosisPeriod = 200 * time.Millisecond
)

// Status is how a running query stands.
type Status struct {
	Batch                        int64
	Rate                         float64 // of rows read, a second
	Read, Skipped, Late, Emitted int64
	StateBytes, StateDisk        int64  // in memory and on disk
	Lag                          int64  // records that wait to be read
	Watermark                    string // or empty
	// Waits holds the clauses of a sentence that says why no more is coming out.
	Waits []string
	// Stale says that a view which it reads is no longer kept up to date. Waits then tells which.
	Stale bool
	// Done says that no more can, as when a LIMIT is met.
	Done bool
}

// Monitor turns a job's batches into its status. Only Latest may be called while the job runs.
type Monitor struct {
	// Diagnosis, if it is set before the job starts, has each status say what the job waits for.
	Diagnosis *Diagnosis

	skipped func() (bad, late int64)
	graph   *engine.Graph

	status      atomic.Pointer[Status]
	peaks       map[*engine.DStream]engine.StateSize
	readings    []reading // those of the last ratePeriod, and the one before
	diagnosedAt time.Time
}

type reading struct {
	at   time.Time
	rows int64
}

// New returns the monitor of a graph. skipped counts the records that its job has dropped.
func New(graph *engine.Graph, skipped func() (bad, late int64)) *Monitor {
	m := &Monitor{skipped: skipped, graph: graph, peaks: map[*engine.DStream]engine.StateSize{}, readings: []reading{{at: time.Now()}}}
	m.status.Store(new(Status))
	return m
}

// Peak returns the most that a stream has kept between batches.
func (m *Monitor) Peak(stream *engine.DStream) engine.StateSize { return m.peaks[stream] }

// Latest returns the status after the last batch.
func (m *Monitor) Latest() Status { return *m.status.Load() }

// Observe is called between batches.
func (m *Monitor) Observe(batch scheduler.BatchCompleted) {
	status, now := m.Latest(), time.Now()
	state := batch.StateSize()
	status.Batch, status.Read, status.StateBytes, status.StateDisk = batch.Number, status.Read+batch.Records(), state.Bytes, state.Disk
	status.Skipped, status.Late = m.skipped()
	status.Rate, status.Emitted, status.Done = m.rate(reading{now, status.Read}), 0, m.graph.LimitReached()
	for _, output := range m.graph.Outputs() {
		status.Emitted += output.Parent.Rows()
	}
	status.Lag = 0
	for _, in := range batch.Inputs {
		status.Lag += in.Lag
	}
	for _, s := range batch.States {
		peak := m.peaks[s.Stream]
		m.peaks[s.Stream] = engine.StateSize{Rows: max(peak.Rows, s.Rows), Bytes: max(peak.Bytes, s.Bytes), Disk: max(peak.Disk, s.Disk)}
	}
	if m.Diagnosis != nil && now.Sub(m.diagnosedAt) >= diagnosisPeriod {
		status.Watermark, status.Waits = m.Diagnosis.of(batch.Inputs, status)
		if unseen := m.Diagnosis.Unseen; unseen != nil {
			status.Waits = append(unseen(), status.Waits...)
		}
		if stale := m.Diagnosis.Stale; stale != nil {
			clauses := stale()
			if status.Stale = len(clauses) > 0; status.Stale {
				status.Waits = clauses
			}
		}
		m.diagnosedAt = now
	}
	m.status.Store(&status)
}

func (m *Monitor) rate(latest reading) float64 {
	for len(m.readings) > 1 && latest.at.Sub(m.readings[1].at) >= ratePeriod {
		m.readings = m.readings[1:]
	}
	first := m.readings[0]
	m.readings = append(m.readings, latest)
	return float64(latest.rows-first.rows) / max(latest.at.Sub(first.at), time.Millisecond).Seconds()
}
