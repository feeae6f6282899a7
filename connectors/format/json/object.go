package json

import (
	"errors"
	"slices"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/scan"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// object reads a record or a ROW.
type object struct {
	first  key      // predicts the first key
	fields []*field // the wanted ones
	serial uint64   // counts the objects read
	// mismatchIn is the serial of the last object with a value that did not fit its type.
	mismatchIn uint64
	// misses counts the mispredicted keys since the last multiple of trialObjects.
	misses int
	// gap is the distance from the last mispredicted key's closing quote to its value.
	gap int
	// members has those that go to the rest, each after a comma.
	members []byte
	keyCache
}

// field is a wanted column, or a field of a ROW.
type field struct {
	target
	name string
	// seen is the serial of the last object that had the field, and exact is whether its key had the field's letter case.
	seen  uint64
	exact bool
	// mismatch is reported only when object mismatchIn ends, since a repeated key may replace the value.
	mismatch   error
	mismatchIn uint64
	// lanes is the set of records, of those being read side by side, in which the field has been seen.
	lanes  scan.Lanes
	series text.TimestampCache
}

// newObject takes a vector for each field, which is nil if the field is not wanted.
func (d *decoder) newObject(path []string, declared []column.Field, vectors []*column.Vector) *object {
	o := &object{keyCache: newKeyCache()}
	o.unknown = func(name string) { d.Table.Unknown(append(slices.Clip(path), name)) }
	o.first.next = o.none
	for i, v := range vectors {
		var f *field
		if v != nil {
			f = &field{target: d.newTarget(append(slices.Clip(path), declared[i].Name), v), name: declared[i].Name}
			o.fields = append(o.fields, f)
		}
		if !declared[i].IsRest() {
			o.declare(declared[i].Name, f)
		} else if f != nil {
			o.rest, f.kind = f, column.Null // which no fast path reads
		}
	}
	return o
}

// A misprediction costs more than a hash. So after shuffledMisses of them, the rest of trialObjects objects find each key by its hash.
const trialObjects, shuffledMisses = 1024, 256

// readObject is the hot loop for records that are read one by one. It reads common values inline, and others with readField.
func (d *decoder) readObject(o *object, p, row int) (_ int, err error) {
	if o.serial++; o.serial%trialObjects == 0 {
		o.misses = 0
	}
	shuffled := o.misses > shuffledMisses
	w, k, missing := d.Segment, &o.first, len(o.fields)
	if end := d.space(p + 1); w.At(end) == '}' {
		return end + 1, d.finish(o, row)
	}
	for {
		p++
		next, length := k.next, k.next.length
		if shuffled { // the value is found without waiting for the hash, if the spacing is as before
			length = keyLength(d.stops, p)
			next = o.slotOf(w, p, length)[0]
			length += o.gap
		}
		if next.length != length || !next.startsAt(w, p) || !next.endsAt(w, p) {
			if next, err = o.find(&d.reader, p); err != nil {
				return p, err
			}
			k.next, length = next, next.length
			o.gap = length - keyLength(d.stops, p)
			o.misses++
		}
		k, p = next, p+length

		f, end := k.field, p // end stays at p unless a fast path reads the value
		switch {
		case f != nil && f.seen == o.serial:
		case w.At(p) == '"':
			stop := d.stops.Next(p + 1)
			if w.At(stop) != '"' {
				break
			}
			switch {
			case f == nil:
			case f.kind == column.String:
				f.vector.Strings[row] = w.Text(p+1, stop)
			case f == o.rest, f.parse == nil || f.parse(f.vector, row, w.Text(p+1, stop)) != nil:
				stop = p - 1
			}
			end = stop + 1
		case f == nil:
			if end = p + countInteger(w.Word(p)); end == p || w.At(end) != ',' {
				if end, err = d.skip(p, 1); err != nil {
					end = p // for readField to report
				}
			}
		case f.kind.IsInteger():
			var n int64
			if n, end = format.ReadInt(w, p); !f.kind.Holds(n) {
				end = p
			}
			f.vector.Ints[row] = n
		case f.kind == column.Double:
			f.vector.Floats[row], end = format.ReadDouble(w, p)
		}

		if c := w.At(end); end == p || c != ',' && c != '}' {
			var found bool
			if end, found, err = d.readField(o, k, p, row); err != nil {
				return end, err
			} else if found {
				missing--
			}
		} else if f != nil {
			f.seen, f.exact = o.serial, k.exact
			missing--
		}
		if p = end; w.At(p) == '}' {
			break
		}
	}
	if missing > 0 || o.mismatchIn == o.serial || o.rest != nil {
		err = d.finish(o, row)
	}
	return p + 1, err
}

// countInteger returns the length of the short unsigned integer that a word starts with, if any.
func countInteger(word uint64) int {
	if byte(word) == '0' {
		return 1
	}
	return scan.CountDigits(word)
}

// readField reads any value of a key, up to the comma or brace after it.
// It reports whether that is the first value of a wanted field.
func (d *decoder) readField(o *object, k *key, p, row int) (end int, found bool, err error) {
	f := k.field
	if f != nil && f == o.rest {
		found = f.seen != o.serial
		end, err = d.readRest(o, p-k.length, d.space(p))
	} else if p = d.space(p); f == nil || f.seen == o.serial && f.exact && !k.exact {
		end, err = d.skip(p, 1)
	} else {
		again := f.seen == o.serial
		if again {
			unsetNull(f.vector, row)
		}
		f.seen, f.exact, f.mismatchIn = o.serial, k.exact, 0
		if end, err = d.readValue(&f.target, p, row); isMismatch(err) {
			f.mismatch, f.mismatchIn, o.mismatchIn = err, o.serial, o.serial
			end, err = d.skip(p, 1)
		}
		found = !again
	}
	if err != nil {
		return end, false, err
	}
	if end = d.space(end); d.At(end) != ',' && d.At(end) != '}' {
		err = expected("a comma or }", end)
	}
	return end, found, err
}

// readRest adds the member whose key and value start at two offsets to an object's column.Rest.
func (d *decoder) readRest(o *object, key, value int) (end int, err error) {
	if end, err = d.skip(value, 1); err != nil {
		return end, err
	}
	if o.rest.seen != o.serial {
		o.rest.seen, o.members = o.serial, o.members[:0]
	}
	o.members = append(append(o.members, ','), d.Text(d.space(key), end)...)
	return end, nil
}

var errMissing = errors.New("the record has no such key")

// finish makes the missing fields NULL, and reports the first value that did not fit.
func (d *decoder) finish(o *object, row int) error {
	for _, f := range o.fields {
		switch {
		case f.mismatchIn == o.serial:
			return format.InColumn(f.name, f.mismatch)
		case f.seen == o.serial && f == o.rest:
			f.vector.Strings[row] = d.arena.Keep(append(append(append(d.arena.Tail(), '{'), o.members[1:]...), '}'))
		case f.seen == o.serial:
		case d.FailOnMissing && f != o.rest:
			return format.InColumn(f.name, errMissing)
		default:
			f.vector.SetNull(row)
		}
	}
	return nil
}
