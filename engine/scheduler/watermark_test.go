package scheduler

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/streamsql/streamsql/engine"
)

func describe(watermark int64) string {
	switch watermark {
	case engine.BeginningOfTime:
		return "none"
	case engine.EndOfTime:
		return "end"
	}
	return fmt.Sprint(watermark)
}

func TestFiniteInputIsReadFurthestBehindFirst(t *testing.T) {
	type rows = [][]int64
	for _, test := range []struct {
		name             string
		inputs           []rows
		order, frontiers string // of the first input, in each batch
	}{
		{"one partition", []rows{{{5, null, 3, 7, 8}}}, "5; -1; 3; 7; 8.", "none..5 5..5 5..5 5..7 7..end"},
		{"unread holds back, ended does not", []rows{{{1, 2, 3}, {10, 20, 30}}},
			"1; 10; 2; 3; 20; 30.", "none..none none..1 1..2 2..10 10..20 20..end"},
		{"the source ahead sits out", []rows{{{10, 20, 30}}, {{1, 2, 15, 25}}},
			"10 1; 2; 15; 20; 30 25.", "none..10 10..10 10..10 10..20 20..end"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var inputs []*engine.InputStream
			for _, partitions := range test.inputs {
				inputs = append(inputs, timed(finite(partitions...)))
			}
			var frontiers []string
			out := &sink{onCommit: func(b *engine.Batch) error {
				at := inputs[0].Frontier
				frontiers = append(frontiers, describe(at(b, engine.BatchStart))+".."+describe(at(b, engine.BatchEnd)))
				return nil
			}}
			must(t, start(t, Config{BatchRows: 1}, out, inputs...).Wait())
			out.expect(t, test.order)
			equal(t, "frontiers", strings.Join(frontiers, " "), test.frontiers)
		})
	}
}

func TestManyPartitions(t *testing.T) {
	rows := make([][]int64, 10_000)
	for i := range rows {
		rows[i] = []int64{int64(i), int64(len(rows) + i)}
	}
	in := timed(finite(rows...))
	must(t, start(t, Config{BatchRows: 500}, &sink{}, in).Wait())
	equal(t, "records", in.Status().Records, 20_000)
}

func TestATableLoadsFirst(t *testing.T) {
	bubble(t, "before a pipe that has closed", func(t *testing.T, out *sink) {
		table := finite([]int64{1, 2, 3})
		stream, p := piped()
		stream.After = []*engine.InputStream{table}
		out.onCommit = func(*engine.Batch) error { time.Sleep(time.Millisecond); return nil }
		q := start(t, Config{BatchRows: 2}, out, stream, table)
		p.writes <- "7\n"
		close(p.writes)
		must(t, q.Wait())
		out.expect(t, "1 2; 3; 7.")
	})
}

// stepper runs a query on a manual clock, with an idle timeout of ten seconds.
type stepper struct {
	*testing.T
	clock *ManualClock
	query *Query
}

func step(t *testing.T, advance bool, inputs ...*engine.InputStream) stepper {
	clock := NewManualClock(time.Unix(0, 0))
	policy := engine.ReadPolicy{IdleTimeout: 10 * time.Second, IdleAdvance: advance}
	return stepper{t, clock, start(t, Config{Clock: clock, ReadPolicy: policy}, &sink{}, inputs...)}
}

// after runs a batch some seconds on, and checks an input's watermark and what holds it.
func (s stepper) after(seconds time.Duration, in *engine.InputStream, want string) {
	s.Helper()
	s.clock.Advance(seconds * time.Second)
	must(s.T, s.query.Tick())
	status := in.Status()
	if status.Idle {
		status.HeldBy += "idle"
	}
	equal(s.T, "watermark", describe(status.Watermark)+" "+status.HeldBy, want)
}

func TestIdleness(t *testing.T) {
	t.Run("an idle partition holds nothing back until it has rows", func(t *testing.T) {
		in := timed(endless([]int64{50}, nil))
		s := step(t, false, in)
		s.after(0, in, "none b")
		sourceOf(in).add(0, 60)
		s.after(9, in, "none b")
		s.after(1, in, "60 a")
		s.after(3600, in, "60 idle")
		sourceOf(in).add(0, 80)
		sourceOf(in).add(1, 40)
		s.after(1, in, "60 b")
		s.after(10, in, "80 idle")
	})
	t.Run("an unreachable one is never idle", func(t *testing.T) {
		in := timed(endless([]int64{50}, []int64{20}))
		sourceOf(in).drained[1] = engine.Unreachable
		s := step(t, true, in)
		s.after(0, in, "20 b")
		s.after(3600, in, "20 b")
	})
	t.Run("idle-advance follows the clock", func(t *testing.T) {
		in := timed(endless([]int64{5}))
		s := step(t, true, in)
		s.after(0, in, "5 a")
		s.after(9, in, "5 a")
		s.after(1, in, fmt.Sprint(5+10*second, " idle"))
		s.after(7, in, fmt.Sprint(5+17*second, " idle"))
	})
	t.Run("but not before the first row", func(t *testing.T) {
		in := timed(endless(nil))
		s := step(t, true, in)
		s.after(0, in, "none a")
		s.after(60, in, "none idle")
	})
	t.Run("an idle input follows those that it is joined to", func(t *testing.T) {
		quiet, busy := timed(endless([]int64{1})), timed(endless([]int64{30}))
		s := step(t, false, quiet, busy)
		s.after(0, quiet, "1 a")
		sourceOf(busy).add(0, 40)
		s.after(9, quiet, "1 a")
		s.after(1, quiet, "40 idle")
	})
}
