package checkpoint

import (
	"encoding/json"
	"time"

	"github.com/streamsql/streamsql/engine"
)

// Manifest is one checkpoint of a job: its inputs, states and outputs after one batch.
type Manifest struct {
	// Name is the job's, and ID is drawn when it first starts.
	Name string `json:"name"`
	ID   string `json:"id"`
	// Batch is zero before the first, and Time is that batch's.
	Batch int64     `json:"batch"`
	Time  time.Time `json:"time"`
	Phase Phase     `json:"phase"`

	Inputs  []Input  `json:"inputs"`
	States  []State  `json:"states"`
	Outputs []Output `json:"outputs"`
	// Notes belong to whoever runs the job.
	Notes json.RawMessage `json:"notes,omitempty"`
	// Log numbers the first file of the batches that came after.
	Log int64 `json:"log"`
}

// Phase is how near a job is to its end.
type Phase string

// The phases.
const (
	Running Phase = "running"
	// Ended says that all input has been read, but that sinks may not have published all of it.
	Ended    Phase = "ended"
	Finished Phase = "finished"
)

// Input is where one input stands.
type Input struct {
	Fingerprint string `json:"fingerprint"`
	Name        string `json:"name"`
	engine.Position
}

// State is the saved state of one operator.
type State struct {
	Fingerprint string `json:"fingerprint"`
	Label       string `json:"label"`
	// Layouts is absent if the first release saved the state.
	Layouts []engine.StateLayout `json:"layouts,omitempty"`
	// Rows and Memory are its size in the operator.
	Rows   int64 `json:"rows"`
	Memory int64 `json:"memory"`
	// File numbers the file whose first Length bytes hold it. Zero stands for no state.
	File   int64 `json:"file"`
	Length int64 `json:"length"`
	// Spill numbers the file that the state has spilled to, if it has, and Disk is how much of that is in use.
	Spill int64 `json:"spill,omitempty"`
	Disk  int64 `json:"disk,omitempty"`
	// Density is the bytes of file that a byte of Memory took when it was last saved whole.
	Density float64 `json:"density"`
}

// Output is where one sink stands.
type Output struct {
	Key   string `json:"key"`
	Label string `json:"label"`
	// Staged and Held are those of engine.Recovery.
	Staged []byte `json:"staged,omitempty"`
	Held   *int64 `json:"held,omitempty"`
	// Log is set if the output keeps an engine.OutputLog.
	Log OutputLog `json:"log,omitzero"`
}

// OutputLog names an output's log, and the last batch that is in it.
type OutputLog struct {
	File  string `json:"file"`
	Batch int64  `json:"batch"`
}
