package format

import "github.com/streamsql/streamsql/engine"

// A stray line is a line of a log that is in no format or in another, such as a banner or a stack trace.

// StrayPolicy says what becomes of stray lines.
type StrayPolicy uint8

// The policies.
const (
	RejectStrays StrayPolicy = iota // each is a bad record
	KeepStrays                      // each is a row of NULLs
	SkipStrays                      // each is a bad record that stops no query
)

// Stray is Reject for a stray line, of which nothing has been written. It follows the input's policy.
func (r *ChunkBuilder) Stray(offset int, cause error) error {
	switch r.in.Strays {
	case RejectStrays:
		return r.Reject(offset, cause)
	case SkipStrays:
		return r.Reject(offset, &Ignored{cause})
	}
	if err := r.in.Bad(r.in.Position+int64(offset), &engine.StrayLine{Cause: cause}); err != nil {
		return err
	}
	for _, v := range r.Columns {
		v.SetNull(r.Len)
	}
	return r.Add(offset)
}
