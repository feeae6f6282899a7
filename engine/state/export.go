package state

import (
	"encoding/binary"
	"math"
)

// Times has a time for each of the Timers that a Schema declares, in their order.
type Times [2]int64

// Never is the time of a timer that is not set.
const Never = math.MaxInt64

// NoTimes is that of a key without timers.
var NoTimes = Times{Never, Never}

// NoHorizons has no timer before it.
var NoHorizons = Times{math.MinInt64, math.MinInt64}

// Earliest returns the lesser of each pair of times.
func (t Times) Earliest(u Times) Times { return Times{min(t[0], u[0]), min(t[1], u[1])} }

// AnyBefore reports whether a time is less than its horizon.
func (t Times) AnyBefore(horizons Times) bool { return t[0] < horizons[0] || t[1] < horizons[1] }

// Export holds records that are to leave memory, each with the code of its key and its timers. Unlike what Save
// writes, one key's records can be loaded by themselves, in the order in which they were added: a member of a Slab has an empty name.
type Export struct {
	codec Codec
	items []exportItem
}

type exportItem struct {
	end  int
	code uint32
	due  Times
}

// Code returns the low half of a key's hash.
func Code(key []byte) uint32 { return uint32(hashOf(shortOrHash(key))) }

// Reset forgets all records.
func (x *Export) Reset() { x.codec.data, x.items = x.codec.data[:0], x.items[:0] }

// Len returns the number of items.
func (x *Export) Len() int { return len(x.items) }

// add makes an item of what has been written since the last.
func (x *Export) add(code uint32, due Times) {
	x.items = Extended(x.items, 1)
	x.items[len(x.items)-1] = exportItem{len(x.codec.data), code, due}
}

// Append adds a record in the operator's own format.
func (x *Export) Append(record []byte, code uint32, due Times) {
	x.codec.data = append(x.codec.data, record...)
	x.add(code, due)
}

// Code returns an item's code.
func (x *Export) Code(i int) uint32 { return x.items[i].code }

// Record returns an item's records and timers.
func (x *Export) Record(i int) ([]byte, Times) {
	start := 0
	if i > 0 {
		start = x.items[i-1].end
	}
	return x.codec.data[start:x.items[i].end], x.items[i].due
}

// exportedSet is what an export knows of a Set's members.
type exportedSet struct {
	ids    []int32
	owners []int32  // by id
	codes  []uint32 // by id
}

// Export adds a record of every member. It does not need the schema to be tracked.
// routed, if set, returns the part of a key by which its rows find their key group.
func (s *Schema) Export(to *Export, routed func(key []byte) []byte) {
	sets, timers := make([]exportedSet, len(s.sets)), 0
	var appendPath func(dst []byte, set *Set, id int32) []byte
	appendPath = func(dst []byte, set *Set, id int32) []byte {
		if set.owner != nil {
			dst = appendPath(dst, set.owner, sets[set.index].owners[id])
		}
		if _, numbered := set.members.(*slabMembers); numbered {
			return appendString(dst, nil)
		}
		return appendString(dst, set.members.name(id))
	}
	for _, set := range s.sets {
		own, firstTimer := &sets[set.index], timers
		own.list(set, sets, routed)
		var timed []*Timers
		for _, f := range set.fields {
			if t, ok := f.(*Timers); ok {
				timed, timers = append(timed, t), timers+1
			}
		}
		set.growFields()
		for _, id := range own.ids {
			c, due := &to.codec, NoTimes
			c.data = append(appendPath(binary.AppendUvarint(c.data, uint64(2*set.index)), set, id), 0)
			start := len(c.data)
			for _, f := range set.fields {
				f.Code(c, id)
			}
			for i, t := range timed {
				if at, ok := t.Time(id); ok {
					due[firstTimer+i] = at
				}
			}
			c.data = withLength(c.data, start)
			to.add(own.codes[id], due)
		}
	}
}

func (e *exportedSet) list(set *Set, sets []exportedSet, routed func(key []byte) []byte) {
	store := set.members.store()
	e.ids, e.codes = make([]int32, 0, store.Len()), make([]uint32, store.IDs())
	if set.owner == nil {
		for id := range store.all {
			key := store.Get(id)
			if routed != nil {
				key = routed(key)
			}
			e.ids, e.codes[id] = append(e.ids, id), Code(key)
		}
		return
	}
	owners := &sets[set.owner.index]
	e.owners = make([]int32, store.IDs())
	set.members.each(owners.ids, func(owner, id int32) {
		e.ids, e.owners[id], e.codes[id] = append(e.ids, id), owner, owners.codes[owner]
	})
}
