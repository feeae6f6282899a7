package status

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/streamsql/streamsql/repl/runtime/stall"
)

// collector makes a board's metrics afresh at each scrape, so that labels go when their job does.
// It describes none beforehand, which makes it what client_golang calls unchecked.
type collector struct{ board *Board }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	all := series{out: out}
	all.counter("job_failures_total", "Background jobs that have failed.", float64(c.board.failures()))
	// Queries in the foreground share the ID 0, and a job that starts again keeps its own. A repeated series would fail the scrape.
	shown := map[int]bool{}
	for _, t := range slices.Backward(c.board.trackers()) {
		job := t.snapshot()
		if shown[job.ID] || job.ID == 0 && job.State != running {
			continue
		}
		shown[job.ID] = true
		all.with("job_id", strconv.Itoa(job.ID)).with("job_name", job.Name).job(job)
	}
}

func (s series) job(job snapshot) {
	s.gauge("job_running", "1 while the job runs.", oneIf(job.State == running))
	s.gauge("job_failed", "1 if the job has failed.", oneIf(job.State == failed))
	s.gauge("job_healthy", "0 if the job has failed, or has a problem.", oneIf(job.State != failed && len(job.Problems) == 0))
	for _, reason := range reasons {
		var longest time.Duration
		for _, p := range job.Problems {
			if p.Reason == reason {
				longest = max(longest, job.Until.Sub(p.Since))
			}
		}
		s.with("reason", reason).gauge("job_problem_seconds", "How long the job has had a problem, or 0.", longest.Seconds())
	}
	s.summary("batch_processing_seconds", "How long batches took.", job.Total.Batches, job.Total.Processing)
	s.summary("batch_scheduling_delay_seconds", "How long after their time batches began.", job.Total.Batches, job.Total.Delay)
	s.timestamp("last_batch_timestamp_seconds", "When the last batch ended.", job.LastBatch)
	const skipped, skippedHelp = "skipped_records_total", "Bad records and late rows that were skipped."
	s.with("reason", "bad").counter(skipped, skippedHelp, float64(job.Bad))
	s.with("reason", "late").counter(skipped, skippedHelp, float64(job.Late))
	if job.Checkpoints.Enabled {
		s.checkpoints(job.Checkpoints)
	}
	for _, in := range job.Inputs {
		s.with("node", strconv.Itoa(in.Node)).with("input", in.Name).input(in)
	}
	for i, n := range job.Nodes {
		s.with("node", strconv.Itoa(i)).node(n)
	}
}

func (s series) checkpoints(c checkpoints) {
	s.counter("checkpoints_total", "Checkpoints that this run has completed.", float64(c.Count))
	s.gauge("last_checkpoint_bytes", "What the last checkpoint wrote.", float64(c.Bytes))
	s.gauge("last_checkpoint_duration_seconds", "How long the last checkpoint took.", c.Took)
	s.timestamp("last_checkpoint_timestamp_seconds", "When the last checkpoint was completed.", c.At)
}

func (s series) input(in input) {
	s.counter("input_records_total", "Records read.", float64(in.Records))
	s.gauge("input_troubled", "1 while the source reports trouble.", oneIf(in.Trouble != ""))
	s.timestamp("input_watermark_timestamp_seconds", "The input's watermark.", in.Watermark)
	if in.Stall.Reason != "" {
		s.with("partition", in.Stall.Partition).with("reason", string(in.Stall.Reason)).gauge("input_watermark_stalled",
			"1 while a partition holds the watermark back. The remedy depends on the reason. "+stall.Remedies(), 1)
	}
	if in.Lagging {
		s.gauge("input_lag_records", "Records that wait to be read.", float64(in.Lag))
	}
}

func (s series) node(n node) {
	if n.Role == outputRole {
		output := s.with("output", n.Label)
		output.counter("output_rows_total", "Changes sent to the sink.", float64(n.Rows))
		output.counter("output_refused_rows_total", "Those of them that the sink could not take.", float64(n.Skipped))
	}
	if s = s.with("operator", n.Kind); n.Role != outputRole {
		s.counter("operator_rows_total", "Changes that the operator has produced.", float64(n.Rows))
	}
	if n.Keeps {
		s.gauge("state_rows", "Rows that the operator keeps.", float64(n.StateRows))
		s.gauge("state_bytes", "Memory that the operator keeps.", float64(n.StateBytes))
		s.gauge("state_disk_bytes", "Disk that the operator's state takes, once it does not fit in memory.", float64(n.StateDisk))
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// series sends metrics that have some labels in common.
type series struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (s series) with(label, value string) series {
	labels := prometheus.Labels{label: value}
	maps.Copy(labels, s.labels)
	return series{s.out, labels}
}

func (s series) describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("streamsql_"+name, help, nil, s.labels)
}

func (s series) counter(name, help string, value float64) {
	s.out <- prometheus.MustNewConstMetric(s.describe(name, help), prometheus.CounterValue, value)
}

func (s series) gauge(name, help string, value float64) {
	s.out <- prometheus.MustNewConstMetric(s.describe(name, help), prometheus.GaugeValue, value)
}

func (s series) summary(name, help string, count int64, sum float64) {
	s.out <- prometheus.MustNewConstSummary(s.describe(name, help), uint64(count), sum, nil)
}

// timestamp sends nothing for a zero time.
func (s series) timestamp(name, help string, at time.Time) {
	if !at.IsZero() {
		s.gauge(name, help, float64(at.UnixMilli())/1000)
	}
}
