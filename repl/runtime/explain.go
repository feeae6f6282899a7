package runtime

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/connectors/blackhole"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/physical"
)

func (x *Execution) explain(st *ast.Explain) error {
	target := st.Statement
	if view, ok := target.(*ast.CreateView); ok && !view.Materialized {
		target = &ast.QueryStatement{Span: view.Span, Query: view.Query}
	}
	if st.Analyze && x.rt.config.Preview == nil {
		return x.runPipeline(target, x.analyze)
	}
	return x.runPipeline(target, func(p *pipeline) error {
		x.warn(p)
		return x.Results.Text(x.redact(p.plan.Explain(p.labels()...)))
	})
}

// analyze runs a pipeline with its sinks left closed, and draws its plan with what each step did.
func (x *Execution) analyze(p *pipeline) error {
	if !p.ends() && !x.rt.realTime() {
		return p.statement.Pos().Errorf("EXPLAIN ANALYZE runs a query to its end, and this one has none; use EXPLAIN")
	} else if !p.ends() {
		x.Notef("Measuring until the input ends, or Ctrl-C.")
	}
	for i, o := range p.outputs {
		p.outputs[i] = o.Tee(func(physical.Output) (engine.Sink, error) { return blackhole.Sink(), nil })
	}
	j, began := &Job{at: p.statement.Pos(), Finite: p.finite(), widening: p.widening}, time.Now()
	if err := x.start(j, p); err != nil {
		return err
	}
	status := j.Monitor.Latest()
	summary := fmt.Sprintf("Read %s and emitted %s", text.Count(status.Read, "row"), humanize.Comma(status.Emitted))
	if x.rt.realTime() {
		summary += fmt.Sprintf(" in %.3f s", time.Since(began).Seconds())
	}
	return x.Results.Text(x.rt.Secrets.Redactf("%s%s; nothing was written.", p.plan.Annotate(func(n *physical.Node) string {
		stream := p.instance.Stream(n)
		note := text.Count(stream.Rows(), "row")
		if kept := j.Monitor.Peak(stream); kept.Rows > 0 {
			if note += "; kept " + humanize.Comma(kept.Rows); x.rt.realTime() { // the bytes vary with the workers
				note += " in " + humanize.Bytes(uint64(kept.Bytes))
			}
			if kept.Disk > 0 {
				note += ", and " + humanize.Bytes(uint64(kept.Disk)) + " on disk"
			}
		}
		return "(" + note + ") "
	}, p.labels()...), summary))
}
