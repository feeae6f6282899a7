package runtime

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
)

// A sink that mirrors a result stands for it as it is now, as an alert and a table of metrics do. See connectors.Writer.

// wantKeysFor sets wantsKeys if a table that the statement writes to mirrors its result.
func (sc *Scope) wantKeysFor(st *ast.CreateTable) {
	sc.wantsKeys = sc.wantsKeys || slices.ContainsFunc(st.Options, func(o ast.Option) bool {
		c, _ := sc.rt.Connectors.Named(o.Value)
		return strings.EqualFold(o.Key, "connector") && c.Mirrors
	})
}

// mirror returns the object that a pipeline declares, if that mirrors its result. Its job then ends when it is dropped or replaced.
func (p *pipeline) mirror() *Object {
	if first := p.outputs[0]; first.creates && first.mirrors {
		return first.Table
	}
	return nil
}

// isMetrics reports whether an output is a mirror that remembers nothing, so that every run must give it all rows again.
func (o Output) isMetrics() bool { return o.mirrors && o.Table.Alert == nil }
