package reject

import (
	"sync"

	"github.com/streamsql/streamsql/engine/column"
)

// Recent keeps the last records that any of a shell's jobs skipped. It is safe for concurrent use.
type Recent struct {
	mu      sync.Mutex
	letters []deadLetter
}

func (r *Recent) add(letters []deadLetter) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.letters = append(r.letters, letters[max(len(letters)-mostRecent, 0):]...)
	r.letters = r.letters[max(len(r.letters)-mostRecent, 0):]
}

// Rows returns the records, the oldest first.
func (r *Recent) Rows() *column.Chunk {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := column.NewChunk(column.TypesOf(RecentColumns))
	c.Reset(len(r.letters))
	for i, l := range r.letters {
		c.Columns[0].Strings[i], c.Columns[1].Ints[i] = l.Source, l.Position
		c.Columns[2].Strings[i], c.Columns[3].Strings[i] = l.Reason, l.record()
	}
	return c
}
