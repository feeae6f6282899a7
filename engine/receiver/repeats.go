package receiver

import (
	"encoding/json"
	"fmt"

	"github.com/streamsql/streamsql/engine"
)

// Repeater is a Feed that may push its input from the start in every run, as a kept pipe does.
// If it does, it calls CaughtUp, and its input is a backlog until then.
type Repeater interface {
	// Repeats identifies the input, or returns no id if each run gets new input. whole is set if none of it has been lost.
	Repeats() (id string, whole bool)
}

// repeatedInput is the Detail of a mark. It lets a run pass over what earlier runs took of the same input.
type repeatedInput struct {
	ID string `json:"id"`
	// Start is the offset that marks give to the input's first byte.
	Start int64 `json:"start"`
}

func (r *Receiver) repeats() (id string, whole bool) {
	if feed, ok := r.feed.(Repeater); ok {
		return feed.Repeats()
	}
	return "", true
}

// CaughtUp says that all the input which was there at the start has been pushed.
func (r *Receiver) CaughtUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.behind = false
	r.changed.Broadcast()
}

func (r *Receiver) seekRepeated(marks []engine.Mark) error {
	if len(marks) == 0 || marks[0].Detail == nil {
		return nil
	}
	return json.Unmarshal(marks[0].Detail, &r.repeated)
}

// repeatedDetail is first called once the logged batches have run again, and before Receive.
func (r *Receiver) repeatedDetail() ([]byte, error) {
	id, _ := r.repeats()
	if id == "" {
		return nil, nil
	} else if id != r.repeated.ID {
		r.repeated = repeatedInput{ID: id, Start: r.cutTo}
	}
	return json.Marshal(r.repeated)
}

// planRepeat comes before the feed pushes.
func (r *Receiver) planRepeat() error {
	id, whole := r.repeats()
	if id != "" && id == r.repeated.ID {
		r.toDrop = r.mark.bytes - r.repeated.Start
	}
	if r.toDrop > 0 && !whole {
		return fmt.Errorf("%s has outgrown what is kept of it, so the job cannot find where it stopped; give its output another name, to start afresh", r.name)
	}
	return nil
}

// dropRepeated returns those of the next records that no earlier run has taken.
func (r *Receiver) dropRepeated(records []byte) []byte {
	if r.toDrop == 0 {
		return records
	}
	n := min(r.toDrop, int64(len(records)))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.toDrop, r.mark.lines = r.toDrop-n, r.mark.lines+extentOf(records[:n]).lines
	return records[n:]
}
