package physical

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/materialize"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Instance is the operators and sources of one run of a plan.
type Instance struct {
	plan    *Plan
	notify  func(message string)
	streams map[*Node]*engine.DStream
	inputs  map[*Input]*engine.InputStream
	limits  map[*Node]*operator.Limiter
	// fingerprints counts the nodes that have each.
	fingerprints map[string]int
}

// Instantiate makes the plan's operators, and opens its sources without starting them.
// notify tells the user of what goes wrong without stopping the query.
func (p *Plan) Instantiate(notify func(message string)) (_ *Instance, err error) {
	in := &Instance{
		plan: p, notify: notify, streams: map[*Node]*engine.DStream{}, inputs: map[*Input]*engine.InputStream{},
		limits: map[*Node]*operator.Limiter{}, fingerprints: map[string]int{},
	}
	for _, n := range p.Nodes() {
		_, stateful := in.Stream(n).Operator.(engine.Stateful)
		if _, optional := n.Op.(RemovalCheck); n.Input() == nil && !optional && stateful == (n.Role() == NoState) {
			return nil, fmt.Errorf("internal error: Node.Role is wrong about the state of %T; please report it with the query", n.Op)
		}
	}
	for input, stream := range in.inputs {
		if stream.Source, err = input.Open(); err != nil {
			return nil, err
		} else if source, ok := stream.Source.(screener); ok {
			source.Screen(p.checksOf(input))
		}
	}
	in.attachFilters()
	return in, nil
}

// Open returns a new source of the input's rows, which has not started.
func (in *Input) Open() (engine.Source, error) {
	source, err := in.Table.Source.Open(in.Fields)
	if err == nil && len(in.Pruning) > 0 {
		_, err = source.(engine.Pruner).Prune(in.Pruning)
	}
	return source, err
}

// Input returns the operator that reads one of the plan's inputs.
func (in *Instance) Input(input *Input) *engine.InputStream {
	if in.inputs[input] == nil {
		in.inputs[input] = &engine.InputStream{
			Name: input.Name, Finite: input.Table.Info.Finite, Watermark: input.Watermark, After: xslices.Map(input.After, in.Input),
		}
	}
	return in.inputs[input]
}

// Stream returns the stream of one of the plan's nodes.
func (in *Instance) Stream(n *Node) *engine.DStream {
	if s := in.streams[n]; s != nil {
		return s
	}
	parents := xslices.Map(n.Parents, in.Stream)
	if fetch, ok := n.Op.(Fetch); ok && fetch.Stream != nil {
		parents = append(parents, in.Stream(fetch.Stream))
	}
	s := engine.NewDStream(n.Label, in.operator(n.Op), parents...)
	s.Columns = xslices.Map(n.Columns, func(c column.Field) string { return c.Name })
	if limit, ok := s.Operator.(*operator.Limiter); ok {
		in.limits[n] = limit
	}
	if n.SortsInput {
		s.Operator = materialize.WithSortedInput(column.TypesOf(n.Parents[0].Columns), s.Operator)
	} else if op, ok := s.Operator.(spill.Spillable); ok {
		s.Operator = spill.New(op, in.frontier(n.HoldUntil))
	}
	if _, stateful := s.Operator.(engine.Stateful); n.Signature.State != "" && (stateful || n.Input() != nil) {
		s.Fingerprint = n.Signature.State
		if in.fingerprints[s.Fingerprint]++; in.fingerprints[s.Fingerprint] > 1 { // nodes that differ only in their filters
			s.Fingerprint += fmt.Sprint("-", in.fingerprints[s.Fingerprint])
		}
	}
	in.streams[n] = s
	return s
}

// Target is where an output goes.
type Target struct {
	Label string // names the sink to a person, without credentials
	Sink  engine.Sink
	// Key is what a checkpoint knows it by.
	Key string
	// Check, if set, is a step between the query and the sink.
	Check engine.Operator
	// Reconcile, if set, is the last step. It also reads the outputs that Peers lists.
	Reconcile engine.Operator
	Peers     []int
}

// Graph connects each output to its target. It may be called once.
func (in *Instance) Graph(targets ...Target) *engine.Graph {
	outputs, checked := make([]*engine.OutputStream, len(targets)), make([]*engine.DStream, len(targets))
	for i, target := range targets {
		if checked[i] = in.streams[in.plan.Outputs[i].Node]; target.Check != nil {
			checked[i] = outputStep("Check: "+target.Label, target.Check, checked[i])
		}
	}
	for i, target := range targets {
		stream, o, done := checked[i], in.plan.Outputs[i], map[*Node]bool{}
		if target.Reconcile != nil {
			stream = outputStep("Reconcile: "+target.Label, target.Reconcile, xslices.Pick(checked, slices.Concat([]int{i}, target.Peers))...)
		}
		outputs[i] = &engine.OutputStream{
			Label: target.Label, Key: target.Key, Parent: stream, Sink: target.Sink, AtEnd: o.AtEnd,
			LimitReached: func() bool { return in.needsNoInput(o.Node, done) },
		}
	}
	graph := engine.NewGraph(outputs...)
	graph.Untimed, graph.Defers = in.plan.Untimed, in.plan.Defers
	return graph
}

// outputStep returns a step between a query and its sink, whose columns are those of its first parent.
func outputStep(label string, op engine.Operator, parents ...*engine.DStream) *engine.DStream {
	s := engine.NewDStream(label, op, parents...)
	s.Columns = parents[0].Columns
	return s
}

// needsNoInput reports, between batches, whether the inputs could end now and a node would miss no row.
// done remembers the nodes of which that is known, since it stays true.
func (in *Instance) needsNoInput(n *Node, done map[*Node]bool) bool {
	parents := n.Parents
	switch op := n.Op.(type) {
	case Scan:
		return in.inputs[op.Input].Ended()
	case Reload, Fetch:
		return false
	case Limit:
		done[n] = done[n] || in.limits[n].Done()
	case LookupJoin:
		parents = parents[:1]
	}
	done[n] = done[n] || xslices.Every(parents, func(parent *Node) bool { return in.needsNoInput(parent, done) })
	return done[n]
}
