package golden

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the golden files in testdata/queries")

// TestQueries runs the project's own golden-file tests.
func TestQueries(t *testing.T) {
	const root = "../../testdata/queries/"
	runner := Runner{Update: *update}
	scripts, err := runner.Find(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(script), root), scriptSuffix), func(t *testing.T) {
			t.Parallel()
			if _, err := runner.Check(t.Context(), script); err != nil {
				t.Error(err)
			}
		})
	}
}
