package flinksql

import (
	"testing"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/planner/plan"
)

// Package repl/flink has what each example becomes, and runs that on Flink.
func TestEveryFunctionIsTranslatedOrRefused(t *testing.T) {
	scalars := functions()
	for _, f := range function.All() {
		if _, ok := scalars[f.Name]; !ok {
			t.Errorf("the table does not say what becomes of %s", f.Name)
		}
		delete(scalars, f.Name)
	}
	for _, internal := range []string{"cast", "field", "saturated", "series_element", plan.CurrentWatermarkName} {
		delete(scalars, internal)
	}
	for name := range scalars {
		t.Errorf("the table has %s, which is no function", name)
	}
	for _, f := range aggregate.All() {
		if aggregates()[f.Name] == nil {
			t.Errorf("the table does not say what becomes of %s", f.Name)
		}
	}
}
