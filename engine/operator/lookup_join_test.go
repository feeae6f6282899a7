package operator_test

import (
	"slices"
	"testing"

	"github.com/streamsql/streamsql/engine/operator"
)

func TestLookupJoinEqualsRecomputation(t *testing.T) {
	forSeeds(t, 100, func(r *eventRun) {
		updating, p := r.deletes, randomPairing(r)
		r.watermarked = false
		side := operator.LookupSide{Input: eventTypes, Keys: []int{eventKey}}
		r.op = operator.NewLookupJoin(operator.LookupJoin{Kind: p.kind, Left: side, Right: side, Residual: p.residual, Updating: updating})
		var lefts, rights []event
		met := map[event][]event{} // the table as a left row found it
		want := tally{}
		for range 12 {
			r.deletes = true
			table := r.changes(&rights)
			r.deletes = updating
			stream := r.changes(&lefts)
			r.step(stream, table)
			if updating {
				want, stream = tally{}, weighted(1, lefts...)
			}
			still := map[event][]event{}
			for _, c := range stream {
				found, known := met[c.event]
				if !known || !updating {
					found = slices.Clone(rights)
				}
				for range c.weight {
					p.add(want, c.event, found)
				}
				still[c.event] = found
			}
			met = still
			r.expect(want)
		}
		if !updating {
			lefts = nil
		}
		r.step(weighted(-1, lefts...), weighted(-1, rights...))
		r.expectKept(0)
	})
}
