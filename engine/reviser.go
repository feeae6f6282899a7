package engine

// Reviser is an Operator that recomputes a key's result in each batch that touches the key, as an
// aggregate does. It keeps no rows of the batch, so larger batches save it work and cost little memory.
type Reviser interface {
	Operator
	// Revised returns how many existing results the last batch recomputed. A long one counts as several.
	// It may be called between batches, and must depend on the input alone, never on timing.
	Revised() int64
}

const (
	// revisedPerLength is how many revisions cost about a twentieth of reading a batch.
	revisedPerLength = 4096
	// longestBatch, in ordinary ones, still takes well under a second.
	longestBatch = 8
)

// linkReviser tells the inputs that feed a Reviser alone, through steps that keep none of their rows.
func linkReviser(r *DStream, parents []*DStream) {
	for _, s := range parents {
		_, looksUp := s.Operator.(Lookup)
		if _, keeps := s.Operator.(Stateful); keeps && !looksUp || s.consumers > 1 {
			continue
		}
		if in, ok := s.Operator.(*InputStream); ok {
			in.reviser = r
		}
		if looksUp {
			linkReviser(r, s.Parents[:1])
		} else {
			linkReviser(r, s.Parents)
		}
	}
}

// batchLength returns how many times the usual bytes the input's next batch may take. Nobody waits for
// one batch of finite input, so it grows, after the first, until revising the results is a small part of its cost.
func (in *InputStream) batchLength() int64 {
	if in.reviser == nil || in.records.Load() == 0 || !in.Finite || len(in.peers) > 0 {
		return 1
	}
	return min(1+in.reviser.Operator.(Reviser).Revised()/revisedPerLength, longestBatch)
}
