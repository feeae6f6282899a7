package engine

// stride scales how many bytes an input reads in a batch, so that peers cover about the same
// stretch of event time. A sparse input that took as many bytes as a dense one would leap far
// ahead, and its rows would wait in state. The zero value is the full stride.
type stride struct {
	halvings uint
	// streak counts the batches in a row that the input took part in or, below zero, sat out.
	streak int
}

var shortestStride = stride{halvings: 4}

func (s stride) of(bytes int64) int64 { return max(bytes>>s.halvings, 1) }

// adjust shortens the stride of an input that keeps waiting for its peers, and
// lengthens that of one that they keep waiting for.
func (s *stride) adjust(satOut, backlog bool) {
	switch {
	case satOut:
		if s.streak = min(s.streak, 0) - 1; s.streak < -2 {
			s.halvings = min(s.halvings+1, shortestStride.halvings)
		}
	case backlog:
		if s.streak = max(s.streak, 0) + 1; s.streak > 2 && s.halvings > 0 {
			s.halvings--
		}
	}
}
