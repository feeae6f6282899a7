package connectors

import (
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

// InferenceCache is what one statement has learned of inputs whose columns were not declared.
// It outlives a plan, since the statement may be planned again. Its zero value is ready to use.
type InferenceCache struct {
	// Needs has, by a table's label, what the statement needs of it beyond its sample.
	Needs map[string]Needs
	// Open is set if the statement cannot start again, so that even finite input needs types that leave room.
	// Carries is set if its output takes a column.Rest, and Resumable if a later run may go on with it.
	Open, Carries, Resumable bool
	// Strict asks for columns that a declaration could give, and nothing else.
	Strict bool
	// Restarter is that of the running job, or nil.
	Restarter Restarter
	// Options and Keys are of the table that was last described: what a declaration would have
	// to add to its options, and the columns that it would be PARTITIONED BY.
	Options []option.Given
	Keys    []string
	// Recalled is what Inferred returned in an earlier run. The tables that it has are not sampled.
	Recalled Inferences

	mu       sync.Mutex
	inferred Inferences
	sampled  Inferences
	told     map[string]bool
}

// Needs is what a statement needs of one table beyond its sample.
type Needs struct {
	// Widened has the columns whose inferred types proved too narrow. The last counts.
	Widened []column.Field
	// Fields are those that the statement names.
	Fields []*Asked
	// AllFields is set if it needs every field that any record has.
	AllFields bool
}

// Asked is a field that a statement names, and that the sample lacks.
type Asked struct {
	Path []string
	// Pending is set if it has become a column without any record having had it, and Seen once one has had a value for it.
	Pending bool
	Seen    atomic.Bool
}

// Restarter is a job over finite input, which can start again for as long as nobody has seen its result. It is safe for concurrent use.
type Restarter interface {
	// CanWiden reports whether it would start again for a value that does not fit a column.
	CanWiden(table, column string) bool
	// ClaimNewField reports whether it does start again, now that a record has a field that is not a column. The source must then fail.
	ClaimNewField(table string) bool
}

// mostTold bounds the messages about one statement's inputs, whose keys may be endless.
const mostTold = 25

// Tell passes a message on, unless it has been told or too many have. It is safe for concurrent use.
func (c *InferenceCache) Tell(notify func(string), message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.told[message] || len(c.told) == mostTold {
		return
	} else if c.told == nil {
		c.told = map[string]bool{}
	}
	c.told[message] = true
	notify(message)
	if len(c.told) == mostTold {
		notify("Further notes on the input are left out.")
	}
}

// Inferences is what samples have decided, by a key for each table that holds no credential.
// A checkpoint keeps it as JSON.
type Inferences map[string]Inference

// Inference is what a sample decided of one table.
type Inference struct {
	Format  string            `json:"format"`
	Options map[string]string `json:"options,omitempty"`
	// Columns have their widened types, and are missing if they were declared.
	Columns Fields `json:"columns,omitempty"`
	// Guessed is set if values may prove the types of Columns too narrow.
	Guessed bool `json:"guessed,omitempty"`
	// Open is set if those types leave room for later values.
	Open bool `json:"open,omitempty"`
	// Keys are the columns that the names of folders give.
	Keys Fields `json:"keys,omitempty"`
	// PrimaryKey names the key that a database's catalog gives.
	PrimaryKey []string `json:"primary_key,omitempty"`
}

// Note records what holds for a table that has just been described.
func (c *InferenceCache) Note(key string, i Inference) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inferred == nil {
		c.inferred = Inferences{}
	}
	c.inferred[key] = i
}

// Keep saves what a sample has shown, so that the statement's later attempts need not take another.
func (c *InferenceCache) Keep(key string, i Inference) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sampled == nil {
		c.sampled = Inferences{}
	}
	c.sampled[key] = i
}

// Kept returns what Keep has saved.
func (c *InferenceCache) Kept(key string) (Inference, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i, ok := c.sampled[key]
	return i, ok
}

// Inferred returns what was noted, for a later run's Recalled.
func (c *InferenceCache) Inferred() Inferences {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.inferred)
}

// Fields are columns whose JSON names their kinds, and so outlasts any renumbering.
type Fields []column.Field

type fieldJSON struct {
	Name      string `json:"name,omitempty"`
	Kind      string `json:"kind"`
	Precision int    `json:"precision,omitempty"`
	Scale     int    `json:"scale,omitempty"`
	Fields    Fields `json:"fields,omitempty"`
	Sample    Fields `json:"sample,omitempty"` // of one
}

// MarshalJSON implements json.Marshaler.
func (fields Fields) MarshalJSON() ([]byte, error) {
	list := make([]fieldJSON, len(fields))
	for i, f := range fields {
		list[i] = fieldJSON{f.Name, f.Type.Kind.String(), f.Type.Precision, f.Type.Scale, f.Type.Fields, nil}
		if f.Type.Sample != nil {
			list[i].Sample = Fields{{Type: *f.Type.Sample}}
		}
	}
	return json.Marshal(list)
}

// UnmarshalJSON implements json.Unmarshaler.
func (fields *Fields) UnmarshalJSON(data []byte) error {
	var list []fieldJSON
	if err := json.Unmarshal(data, &list); err != nil {
		return err
	}
	*fields = nil
	for _, f := range list {
		t := column.Type{Precision: f.Precision, Scale: f.Scale, Fields: f.Fields}
		if len(f.Sample) == 1 {
			t.Sample = &f.Sample[0].Type
		}
		for ; t.Kind.String() != f.Kind; t.Kind++ {
			if t.Kind == column.Variant {
				return fmt.Errorf("there is no type %q", f.Kind)
			}
		}
		*fields = append(*fields, column.Field{Name: f.Name, Type: t})
	}
	return nil
}
