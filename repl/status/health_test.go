package status

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/scheduler"
)

func TestAnOutageThatAnInputAlsoReportsIsListedOnce(t *testing.T) {
	j := newFakeJob(Job{ID: 1, Name: "t"})
	j.input.Trouble = "refused"
	j.batch(time.Second)
	defer engine.ReportOutage(j.job.Graph.Outages.Context(t.Context()), engine.Outage{Since: j.now, Cause: "db: refused"})()
	j.now = j.now.Add(5 * time.Second)
	if found := j.snapshot().Problems; len(found) != 1 || found[0].Text != "db: refused" {
		t.Errorf("the problems are %v", found)
	}
}

func TestAnOutageShowsEverywhereWhileABatchIsStuck(t *testing.T) {
	var lines strings.Builder
	j := newFakeJob(Job{ID: 1, Name: "t"})
	j.log = NewLog(slog.New(slog.NewTextHandler(&lines, nil)), j.Tracker)
	server, _ := serve(t, j)
	j.batch(time.Second)
	j.post(scheduler.BatchStarted{BatchInfo: scheduler.BatchInfo{Started: j.now}})
	end := engine.ReportOutage(j.job.Graph.Outages.Context(t.Context()), engine.Outage{Since: j.now, Cause: "db hunter2: down"})
	server.expect(t, "/healthz", http.StatusOK, "ok")

	j.now = j.now.Add(5 * time.Second)
	server.expect(t, "/healthz", http.StatusServiceUnavailable, "job 1 (t): db ${env:KEY}: down")
	server.expect(t, "/jobs", http.StatusOK, `"reason":"outage"`)
	const job = `job_id="1",job_name="t"`
	server.expect(t, "/metrics", http.StatusOK,
		"job_healthy{"+job+"} 0\n", "job_problem_seconds{"+job+`,reason="outage"} 5`, `input_lag_records{input="t",`+job+`,node="0"} 500`)
	j.log.CheckHealth()
	j.log.CheckHealth()

	end()
	server.expect(t, "/healthz", http.StatusOK, "ok")
	j.log.CheckHealth()
	expectIn(t, lines.String(), `level=WARN msg="job unhealthy" job=1 name=t reason=outage problem="db ${env:KEY}: down" for=5s lag=500`, "job healthy again")
	if n := strings.Count(lines.String(), "\n"); n != 3 {
		t.Errorf("the log has %d lines:\n%s", n, &lines)
	}
}

func TestATroubledSourceAndAStallAreUnhealthy(t *testing.T) {
	j := newFakeJob(Job{ID: 1, Name: "t"})
	server, _ := serve(t, j)
	j.input.Trouble = "no broker"
	j.batch(time.Second)
	server.expect(t, "/healthz", http.StatusOK, "ok")
	j.batch(5 * time.Second)
	server.expect(t, "/healthz", http.StatusServiceUnavailable, "t: no broker")
	j.input.Trouble = ""
	j.batch(6 * time.Second)
	server.expect(t, "/healthz", http.StatusOK, "ok")
	j.now = j.now.Add(time.Minute)
	server.expect(t, "/healthz", http.StatusServiceUnavailable, "no batch has ended for 1m0s")
	j.End("stopped", nil)
	server.expect(t, "/healthz", http.StatusOK, "ok")
}

func TestSkippingEveryRecordIsUnhealthyUntilOneIsRead(t *testing.T) {
	j := newFakeJob(Job{ID: 1, Name: "t"})
	server, _ := serve(t, j)
	unreadable := func(records int64) {
		j.bad += records
		j.post(scheduler.BatchCompleted{BatchInfo: scheduler.BatchInfo{Completed: j.now}, Inputs: []scheduler.InputInfo{{}}})
		j.now = j.now.Add(grace)
	}
	j.batch(time.Second)
	unreadable(shortestStreak - 1)
	server.expect(t, "/healthz", http.StatusOK, "ok")
	unreadable(1)
	unreadable(0)
	server.expect(t, "/healthz", http.StatusServiceUnavailable, "none of the last 5 records could be read")
	j.bad += 1000
	j.batch(time.Minute)
	server.expect(t, "/healthz", http.StatusOK, "ok")
}

func TestAStepThatSkipsAllItGetsIsUnhealthy(t *testing.T) {
	j := newFakeJob(Job{ID: 1, Name: "t"})
	server, _ := serve(t, j)
	sink := &j.Tracker.now.Nodes[2]
	sink.count(10, 10, false, j.now)
	j.now = j.now.Add(grace)
	server.expect(t, "/healthz", http.StatusServiceUnavailable, "the last 10 rows were all skipped at t")
	sink.count(20, 19, false, j.now)
	server.expect(t, "/healthz", http.StatusOK, "ok")
}
