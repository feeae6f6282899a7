// Package status shows operators what jobs are doing: as a page, as Prometheus metrics and as a log.
//
// A Tracker hears one job's events and copies what it needs between batches.
// Everything else reads its snapshots, for which the Tracker asks a running graph only for its outages and lag.
package status

import (
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/repl/runtime/stall"
)

// The states of a job that this package tells apart.
const (
	running = "running"
	failed  = "failed"
)

// snapshot is a job as of its last batch, but for its problems and lag, which are up to date. The page reads it as JSON.
type snapshot struct {
	summary
	Error      string    `json:"error"`
	Started    time.Time `json:"started"`
	Recovering bool      `json:"recovering"`
	// Until is when the job ended, or else when the snapshot was taken.
	Until time.Time `json:"until"`
	// BusySince is when the batch in flight began, and LastBatch when the one before it ended.
	BusySince time.Time `json:"busySince,omitzero"`
	LastBatch time.Time `json:"lastBatch,omitzero"`
	Interval  float64   `json:"interval"` // seconds, as are all lengths of time

	Total       totals      `json:"total"`
	Bad         int64       `json:"bad"`
	Late        int64       `json:"late"`
	Checkpoints checkpoints `json:"checkpoints"`
	Nodes       []node      `json:"nodes"` // the streams, each after its parents, and then the outputs
	Inputs      []input     `json:"inputs"`
	History     []period    `json:"history"`
}

// summary is a job's line in the list.
type summary struct {
	Key   int    `json:"key"` // unique on a board
	ID    int    `json:"id"`
	Name  string `json:"name"`
	State string `json:"state"`
	Batch int64  `json:"batch"`
	// Problems is empty unless the job is running and unhealthy.
	Problems []problem `json:"problems"`
}

// totals add up some batches.
type totals struct {
	Batches    int64   `json:"batches"`
	Records    int64   `json:"records"`
	Processing float64 `json:"processing"`
	Delay      float64 `json:"delay"`
}

func (t totals) plus(u totals) totals {
	return totals{t.Batches + u.Batches, t.Records + u.Records, t.Processing + u.Processing, t.Delay + u.Delay}
}

// checkpoints counts those of this run, and describes the last.
type checkpoints struct {
	Enabled bool      `json:"enabled"`
	Count   int64     `json:"count"`
	Batch   int64     `json:"batch"`
	Bytes   int64     `json:"bytes"`
	Took    float64   `json:"took"`
	At      time.Time `json:"at,omitzero"`
}

// The roles of a node that is not just a step.
const (
	inputRole    = "input"
	statefulRole = "stateful"
	outputRole   = "output"
)

// node is a stream or an output of the graph.
type node struct {
	Label      string `json:"label"`
	Kind       string `json:"kind"`
	Role       string `json:"role"`
	Keeps      bool   `json:"keeps,omitempty"` // it has state, or is a table in memory
	Parents    []int  `json:"parents"`
	Rows       int64  `json:"rows"`
	StateRows  int64  `json:"stateRows"`
	StateBytes int64  `json:"stateBytes"`
	StateDisk  int64  `json:"stateDisk"`
	Skipped    int64  `json:"skipped"`

	taken  int64 // the rows that it was given; of an output, the additions
	streak streak
}

// input is how a source stands.
type input struct {
	Node      int       `json:"node"`
	Name      string    `json:"name"`
	Records   int64     `json:"records"`
	Done      int64     `json:"done"`
	Total     int64     `json:"total"`
	Lagging   bool      `json:"lagging"` // it knows its Lag
	Lag       int64     `json:"lag"`
	Watermark time.Time `json:"-"` // zero if there is none
	// WatermarkText is the watermark as a query would print it, whatever its year.
	WatermarkText string       `json:"watermark"`
	HeldBy        string       `json:"heldBy"`
	Trouble       string       `json:"trouble"`
	Idle          bool         `json:"idle"`
	Ended         bool         `json:"ended"`
	Stall         stall.Report `json:"stall,omitzero"`

	troubledSince time.Time
}

func (s snapshot) emitted() (rows int64) {
	for _, n := range s.Nodes {
		if n.Role == outputRole {
			rows += n.Rows
		}
	}
	return rows
}

func (s snapshot) stateBytes() (inMemory, onDisk int64) {
	for _, n := range s.Nodes {
		inMemory, onDisk = inMemory+n.StateBytes, onDisk+n.StateDisk
	}
	return inMemory, onDisk
}

// Kind returns the first word of a stream's label, which names its operator.
func Kind(label string) string {
	word, _, _ := strings.Cut(label, " ")
	return strings.TrimSuffix(word, ":")
}

const (
	// shortestPeriod makes short batches share a point of the charts.
	shortestPeriod = time.Second
	keptPeriods    = 300
)

// period totals the batches that ended between two times. It starts where the previous period ends.
type period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	totals
}

// record adds a batch to the last period or, if that is long enough, to a new one.
func (s *snapshot) record(batch totals, ended time.Time) {
	if n := len(s.History); n == 0 {
		s.History = append(s.History, period{From: s.Started})
	} else if last := s.History[n-1]; last.To.Sub(last.From) >= shortestPeriod {
		s.History = append(slices.Delete(s.History, 0, max(0, n+1-keptPeriods)), period{From: last.To})
	}
	open := &s.History[len(s.History)-1]
	open.To, open.totals = ended, open.plus(batch)
	s.Total, s.LastBatch = s.Total.plus(batch), ended
}
