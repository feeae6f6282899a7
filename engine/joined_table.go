package engine

import "slices"

// A finite table that a join has loaded may change between runs. Logged batches are replayed against the
// old rows, which sinks have seen. Only then does the join get the new ones, before it gets more of the stream.

// Versioned is a finite Source whose input may differ in a later run.
type Versioned interface {
	Source
	// Version may be called before Start. It changes whenever the input does, and is empty if none is there.
	Version() string
	// Extend is called between batches. It makes Ready what has been appended or added since the
	// partitions ended, which it may list in a new order. It fails, naming the gap, if other input has changed.
	Extend() error
}

// TableHolder is a join that can drop its right table and keep the rest of its state.
type TableHolder interface {
	Operator
	DropTable() error
}

// Suspend makes a stream emit nothing, and an input read nothing, until the graph has Recovered.
// It is for the steps of a table that are to start afresh. It is called before the graph starts.
func (s *DStream) Suspend() { s.suspended = true }

// DropTableOnRecovery is for a TableHolder whose right parent has been suspended.
func (s *DStream) DropTableOnRecovery() {
	s.onRecovery = func() error { return s.Operator.(TableHolder).DropTable() }
}

// ExtendOnRecovery makes an input whose source is Versioned read on, though it had ended.
func (s *DStream) ExtendOnRecovery() {
	in := s.Operator.(*InputStream)
	s.onRecovery = func() error {
		in.partitions.all, in.partitions.byID = nil, map[string]int{}
		in.loaded, in.partitions.ended, in.backlog = false, false, true
		return in.wrapResumeError(in.Source.(Versioned).Extend())
	}
}

// resumeTables ends what Suspend began.
func (g *Graph) resumeTables() error {
	for _, s := range g.streams {
		if s.suspended = false; s.onRecovery != nil {
			if err := s.onRecovery(); err != nil {
				return err
			}
		}
	}
	return nil
}

// LoadedTables counts the Versioned inputs that have ended, and that an endless input is read after.
func (g *Graph) LoadedTables() (count int) {
	for _, table := range g.inputs {
		_, versioned := table.Source.(Versioned)
		if versioned && table.Ended() && slices.ContainsFunc(g.inputs, func(in *InputStream) bool { return !in.Finite && slices.Contains(in.After, table) }) {
			count++
		}
	}
	return count
}
