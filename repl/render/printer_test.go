package render

import (
	"slices"
	"testing"
)

func TestLongResultPrintsInOrder(t *testing.T) {
	rows := numbered(5*partRows, "k")
	want := newQuery(t, Result{Order: AsTheyCome}, Options{Format: CSV, Emit: Auto}).batch(rows...).close()
	slices.Reverse(rows)
	if got := newQuery(t, Result{Updating: true}, Options{Format: CSV, Emit: Final}).batch(rows...).close(); got != want {
		t.Errorf("got %d bytes that begin %.40q", len(got), got)
	}
}
