// Package compat is the one migration of checkpoints. It lists each change to the binder, the planner or
// signatures that would give an existing job other state, so that the job can keep the behaviour it began with.
//
// To make such a change, raise Current (once for each release), declare a Change, and keep the
// old code path behind Rules.Predates. Ask only where the two paths differ for the query at hand.
package compat

import (
	"slices"

	"github.com/streamsql/streamsql/engine/function"
)

// Version numbers the sets of rules. A checkpoint stores one for each job.
type Version int

// The first release's rules, and those of new jobs.
const (
	FirstRelease Version = 0
	Current      Version = 2
)

// Change is one difference between two versions.
type Change struct {
	// Since is the first version that has it.
	Since Version
	// Warning tells the user of the old behaviour, if that can affect results.
	Warning string
}

// The changes. Those to the meaning of SQL, which came with version 1, are reached through Rules.Env.
var (
	WatermarkPassesClockFilter = Change{1, "A watermark still stops at a filter on the clock"}
	WatermarkPassesOver        = Change{1, "A watermark still stops at OVER in processing time"}
	WatermarkPassesUnion       = Change{1, "A watermark still stops at a UNION in processing time"}
	WatermarkPassesFiniteUnion = Change{1, "A watermark still stops at a UNION with a finite branch"}
	LookupJoinStoresKey        = Change{1, "Of rows that differ only in their keys, a removal still takes back what the oldest found in a lookup table; " +
		"a new checkpoint tells them apart"}

	// MemoryTableTypes stands for the changes that a job meets only in a table which another statement has filled.
	MemoryTableTypes = Change{Since: 1}

	// These optimisations were off under a checkpoint.
	SpreadGroupingSets = Change{Since: 2}
	SplitDistinct      = Change{Since: 2}
	ReadInTimeOrder    = Change{Since: 2}

	// Joins ran in the order in which they were written, and loaded the side with the smaller files.
	PlanByEstimates = Change{Since: 2}

	// A deduplication stored its rows as any top-N does.
	DeduplicateWithoutTrees = Change{Since: 2}

	// A correlated aggregate always had a group for each outer row.
	DropEmptyGroups = Change{Since: 2}

	// Signatures left out the body of a user's aggregate, the session's time zone in
	// TO_TIMESTAMP and a call's Variant. They spelled TO_TIMESTAMP with a zone as two calls.
	SignAggregateBody = Change{Since: 2}
	SignParsingZone   = Change{Since: 2}
	SignVariant       = Change{Since: 2}
	SignZonedParse    = Change{Since: 2}
)

// Rules applies one version to a query, and records the old behaviour that the query depends on.
type Rules struct {
	Version Version
	kept    []Change
}

// Predates reports whether the behaviour from before a change applies, and records that if so.
func (r *Rules) Predates(c Change) bool {
	if r.Version < c.Since && !slices.Contains(r.kept, c) {
		r.kept = append(r.kept, c)
	}
	return r.Version < c.Since
}

// Env returns env with the meaning that these rules give to a bare DECIMAL and to a mistaken date pattern.
func (r *Rules) Env(env function.Env) function.Env {
	if r.Version == FirstRelease {
		env.Legacy = func(warning string) { r.Predates(Change{1, warning}) }
	}
	return env
}

// Needed returns the latest version that treats the query in the same way.
// A checkpoint stores that, so a job that no change affects moves to Current by itself.
func (r *Rules) Needed() Version {
	needed := Current
	for _, c := range r.kept {
		needed = min(needed, c.Since-1)
	}
	return needed
}

// Warnings returns those of the old behaviour that the query depends on.
func (r *Rules) Warnings() (warnings []string) {
	for _, c := range r.kept {
		if c.Warning != "" {
			warnings = append(warnings, c.Warning)
		}
	}
	return warnings
}
