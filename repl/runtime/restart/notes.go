// Package restart decides how a job goes on from its checkpoint, given that its query may have been
// edited: which earlier job it is, what still fits, and what must be rebuilt or forgotten.
// It also describes checkpoints to a person. It changes nothing.
package restart

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/stateid"
)

// Job is a statement that has been planned for a checkpoint.
type Job struct {
	// Statement is a digest of its text.
	Statement string
	// Binding has the rules under which it was bound.
	Binding *compat.Rules
	Home    Home
	Plan    *planner.Plan
	Sinks   []Sink // for each output
	// Views names the materialized views that it reads.
	Views []string
	// KeptPipe is set if all its inputs that cannot be read again are a pipe that the shell keeps.
	KeptPipe bool
	// Hide takes the secrets out of a label.
	Hide func(string) string
}

// Home is the working folder of a run.
type Home struct {
	Path string `json:"path"`
	// Site is a digest of the way there from the checkpoint folder.
	Site string `json:"site"`
}

// Sink is where an output goes.
type Sink struct {
	// Place is a digest of where that is.
	Place, Label string
	// Site is like a Home's, if the sink has a path.
	Site string
	Kind connectors.SinkKind
	// Whole is set if it begins this run with the whole result in any case.
	Whole bool
	// LogLayout is that of its engine.OutputLog, if it keeps one.
	LogLayout string
}

// Notes is what a checkpoint holds of the query that wrote it. It has digests and labels, but no SQL.
type Notes struct {
	Statement string `json:"statement"`
	// Rules is the version under which the job must be bound and planned to have the same state.
	Rules   compat.Version `json:"dialect,omitempty"`
	Home    Home           `json:"home,omitzero"`
	Parts   []part         `json:"parts"`
	Outputs []output       `json:"outputs"`
	// Former has the places of outputs that the job once had.
	Former []string `json:"former,omitempty"`
	// Inferred is what was learned of inputs whose columns are not declared.
	Inferred json.RawMessage `json:"inferred,omitempty"`
	// Sizes are those by which the plan chose the side of a join to load.
	Sizes planner.Sizes `json:"sizes,omitempty"`
	// Choices are those that the plan made by estimates, such as the order of its joins.
	Choices planner.Choices `json:"choices,omitempty"`
	// Carryover is the plan's.
	Carryover planner.Carryover `json:"carryover,omitzero"`
	// Dropped has the signatures of inputs whose positions went with a removed branch, and whose rows the state still counts.
	Dropped []string `json:"dropped,omitempty"`

	nodes []*physical.Node
}

// part is an input or some state. Its ID names it in the checkpoint, and its Signature is its fingerprint.
type part struct {
	identity
	Input bool `json:"input,omitempty"`
	// Copy is set if it is a copy of a result, or is filled from one.
	Copy bool `json:"copy,omitempty"`
	// Version is that of an input that a join loads.
	Version string `json:"version,omitempty"`
	node    *physical.Node
}

// output is a result and its sink. Its ID is its key, its Signature the sink's place, and its Context the result.
type output struct {
	identity
	Site     string `json:"site,omitempty"`
	Updating bool   `json:"updating,omitempty"`
	// RefreshIn, if not zero, is the batch in which the sink is to be given the whole result.
	RefreshIn int64 `json:"refresh_in,omitempty"`
	// WholeLog is the layout of its log, if that has all that the job has left in the sink.
	WholeLog string `json:"whole_log,omitempty"`
	kind     connectors.SinkKind
	node     *physical.Node
}

func (j Job) notes() Notes {
	n := Notes{Statement: j.Statement, Rules: min(j.Binding.Needed(), j.Plan.Rules.Needed()), Home: j.Home, Carryover: j.Plan.Carryover, nodes: j.Plan.Nodes()}
	feeds := map[*physical.Node][]string{}
	for i, sink := range j.Sinks {
		last := j.Plan.Outputs[i].Node
		id := identity{Signature: sink.Place, Context: stateid.Result(last), Filters: last.Signature.Filters, Label: sink.Label}
		n.Outputs = append(n.Outputs, output{identity: id, Site: sink.Site, Updating: last.Updating, kind: sink.Kind, node: last})
		for _, node := range physical.Upstream(last) {
			feeds[node] = append(feeds[node], sink.Place)
		}
	}
	for _, node := range n.nodes {
		if role := node.Role(); role != physical.NoState {
			slices.Sort(feeds[node])
			id := identity{Signature: node.Signature.State, Context: stateid.Digest(feeds[node]...), Filters: node.Signature.Filters, Label: j.Hide(labelOf(node))}
			isCopy := role == physical.CopyState || role == physical.DerivedState
			n.Parts = append(n.Parts, part{identity: id, Input: role == physical.SourcePosition, Copy: isCopy, node: node})
		}
	}
	n.noteVersions()
	return n
}

func labelOf(n *physical.Node) string {
	if in := n.Input(); in != nil {
		return in.Table.Info.Label
	}
	return n.Label
}

// idOf returns what the checkpoint calls a node's state or position, or nothing if it has none.
func (n Notes) idOf(node *physical.Node) string {
	if i := slices.IndexFunc(n.Parts, func(p part) bool { return p.node == node }); i >= 0 {
		return n.Parts[i].ID
	}
	return ""
}

// NonReplayable returns the name of an input of a plan that cannot be read again, if there is one.
func NonReplayable(p *planner.Plan) (name string, ok bool) {
	if in := p.FindInput(func(in *physical.Input) bool { return in.NonReplayable }); in != nil {
		return in.Table.Info.Label, true
	}
	return "", false
}

func (n Notes) inputs() []part { return xslices.Filter(n.Parts, func(p part) bool { return p.Input }) }

// Saved is a job as a checkpoint has it.
type Saved struct {
	*checkpoint.Job
	Name  string
	Notes Notes
}

// Load returns the jobs of a folder that have a checkpoint.
func Load(folder *checkpoint.Folder) ([]*Saved, error) {
	names, err := folder.Jobs()
	if err != nil {
		return nil, err
	}
	var jobs []*Saved
	for _, name := range names {
		saved, err := LoadJob(folder, name)
		if err != nil {
			return nil, err
		} else if saved != nil {
			jobs = append(jobs, saved)
		}
	}
	return jobs, nil
}

// LoadJob returns the job of a name, or nil if it has no checkpoint.
func LoadJob(folder *checkpoint.Folder, name string) (*Saved, error) {
	job, err := folder.Job(name)
	if err != nil || job.Saved() == nil {
		return nil, err
	}
	saved := &Saved{Job: job, Name: name}
	if err := json.Unmarshal(job.Saved().Notes, &saved.Notes); err != nil {
		return nil, fmt.Errorf("the checkpoint in %s does not say what query wrote it; choose another folder", job.Dir())
	}
	return saved, nil
}

// Finished reports whether the job has read all its input and published all its rows.
func (s *Saved) Finished() bool { return s.Saved().Phase == checkpoint.Finished }

// Began reports whether the job has begun a batch.
func (s *Saved) Began() bool { return s.lastBatch() > 0 }

// lastBatch is the last that has been logged.
func (s *Saved) lastBatch() int64 { return s.Saved().Batch + int64(len(s.Logged())) }
