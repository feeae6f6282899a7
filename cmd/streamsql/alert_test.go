package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const hookPath = "/services/T0000/B0000/XyZzyPlugh42"

// slack answers as an incoming webhook of Slack does, and lists the texts that it has accepted.
type slack struct {
	url string

	mu sync.Mutex
	// pace is the least time between two messages.
	pace time.Duration
	// status and code, if set, are the answer to every post.
	status             int
	code               string
	last               time.Time
	texts              []string
	refused, throttled int
}

func startSlack(t *testing.T) *slack {
	s := &slack{}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL + hookPath
	return s
}

func (s *slack) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message struct{ Text string }
	err := json.NewDecoder(r.Body).Decode(&message)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.URL.Path != hookPath:
		http.Error(w, "no_service", http.StatusNotFound)
	case s.status != 0:
		s.refused++
		http.Error(w, s.code, s.status)
	case err != nil || r.Header.Get("Content-Type") != "application/json":
		http.Error(w, "invalid_payload", http.StatusBadRequest)
	case message.Text == "":
		http.Error(w, "no_text", http.StatusBadRequest)
	case time.Since(s.last) < s.pace:
		s.throttled++
		w.Header().Set("Retry-After", "1")
		http.Error(w, "rate_limited", http.StatusTooManyRequests)
	default:
		s.last, s.texts = time.Now(), append(s.texts, message.Text)
		fmt.Fprint(w, "ok")
	}
}

func (s *slack) answer(status int, code string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status, s.code, s.refused = status, code, 0
}

func (s *slack) messages() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.texts)
}

func (s *slack) hasRefused() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return []string{fmt.Sprint(s.refused > 0)}
}

// alerting is a folder with a log of changes in the load of hosts, and a checkpoint.
type alerting struct {
	*slack
	t   *testing.T
	dir string
}

func newAlerting(t *testing.T) *alerting {
	a := &alerting{slack: startSlack(t), t: t, dir: t.TempDir()}
	a.add("idle", 0)
	return a
}

func (a *alerting) path(name string) string { return filepath.Join(a.dir, name) }

func (a *alerting) add(host string, load int) {
	check(a.t, appendFile(a.path("load.jsonl"), fmt.Sprintf(`{"host": %q, "load": %d}`+"\n", host, load)))
}

func (a *alerting) serve(having, text string, args ...string) *service {
	check(a.t, os.WriteFile(a.path("alert.sql"), fmt.Appendf(nil, `CREATE ALERT busy WITH ('url' = '${env:HOOK}', 'text' = '%s') AS
		SELECT host, sum(load) AS total FROM tail('%s') GROUP BY host HAVING %s`, text, a.path("load.jsonl"), having), 0o600))
	return serve(a.t, a.path("alert.sql"), []string{"HOOK=" + a.url}, append(args, "--checkpoint", a.path("state"))...)
}

func TestAlertPostsEachChangeOnceThroughKillsAndEdits(t *testing.T) {
	t.Parallel()
	a := newAlerting(t)
	var want []string
	expect := func(s *service, texts ...string) {
		t.Helper()
		want = append(want, texts...)
		s.until(a.messages, want...)
	}
	// An attempt at the next message shows that the last is recorded as sent.
	killWith := func(s *service, host string, load int) {
		a.answer(http.StatusInternalServerError, "rollup_error")
		a.add(host, load)
		s.until(a.hasRefused, "true")
		wantUnsaid(t, "XyZzyPlugh42", s.stop(syscall.SIGKILL), a.path("state"))
		a.answer(0, "")
	}
	a.add("a", 5)
	a.add("<!channel>", 20)
	s := a.serve("total > 10", "{host} is at {total}")
	expect(s, "&lt;!channel&gt; is at 20")
	a.add("<!channel>", 1)
	killWith(s, "b", 11)

	a.add("b", -11) // while nothing runs
	s = a.serve("total > 10", "{host} is at {total}")
	expect(s, "b is at 11", "Resolved: b is at 11")
	s.stop(syscall.SIGTERM)

	s = a.serve("total > 3", "{host}: {total}")
	expect(s, "a: 5")
	s.stop(syscall.SIGTERM)

	// Another aggregate needs a replay, whose batches pass through results that are long gone.
	s = a.serve("total > 6 AND count(*) > 0", "{host}: {total}", "--on-change", "replay", "--batch-rows", "1")
	expect(s, "Resolved: a: 5")
	a.add("<!channel>", -21)
	expect(s, "Resolved: &lt;!channel&gt;: 21")
	s.stop(syscall.SIGTERM)
}

func TestAlertIgnoresWhatABacklogPassesThrough(t *testing.T) {
	t.Parallel()
	a := newAlerting(t)
	a.add("a", 20)
	a.add("a", -20)
	a.add("b", 20)
	s := a.serve("total > 10", "{host}", "--batch-rows", "1")
	s.until(a.messages, "b")
	s.stop(syscall.SIGTERM)
}

func TestAlertSlowsDownWhenAsked(t *testing.T) {
	t.Parallel()
	a := newAlerting(t)
	a.pace = time.Second
	for _, host := range []string{"a", "b", "c", "d"} {
		a.add(host, 20)
	}
	s := a.serve("total > 10", "{host}", "--once")
	if check(t, <-s.exited); !slices.Equal(a.messages(), []string{"a", "b", "c", "d"}) || a.throttled > 1 {
		t.Errorf("after %d answers of 429, the messages are %q", a.throttled, a.messages())
	}
}

func TestAlertPostsMoreThanCanWait(t *testing.T) {
	t.Parallel()
	hook := startSlack(t)
	csvOf(t, "--batch-rows", "8000", "-e", fmt.Sprintf(`CREATE ALERT each WITH (url = '%s') AS SELECT DISTINCT * FROM range(24000)`, hook.url))
	if got := len(hook.messages()); got != 24000 {
		t.Errorf("%d of 24000 keys were posted", got)
	}
}

func TestAlertKeepsWhatAHookRefuses(t *testing.T) {
	t.Parallel()
	a := newAlerting(t)
	a.add("a", 20)
	fails := func(status int, code, want string) {
		t.Helper()
		a.answer(status, code)
		s := a.serve("total > 10", "{host}")
		if err := <-s.exited; err == nil || !strings.Contains(s.stderr.String(), want) {
			t.Errorf("exit: %v; standard error: %s", err, &s.stderr)
		}
		wantUnsaid(t, "XyZzyPlugh42", s.stderr.String(), a.path("state"))
	}
	fails(http.StatusGone, "channel_is_archived", "alert busy: the server answered 410 Gone (channel_is_archived); check the url")
	fails(http.StatusForbidden, "bad token in "+hookPath, "403 Forbidden; check the url")
	fails(http.StatusBadRequest, "invalid_payload", "400 Bad Request (invalid_payload)")
	a.answer(0, "")
	check(t, <-a.serve("total > 10", "{host}!", "--once").exited)

	a.answer(http.StatusBadRequest, "invalid_payload")
	a.add("b", 20)
	check(t, <-a.serve("total > 10", "{host}!", "--once", "--on-error", "skip").exited)
	letters, _ := os.ReadFile(a.path("state/dead-letters.jsonl"))
	if !slices.Equal(a.messages(), []string{"a!"}) || !strings.Contains(string(letters), `\"text\":\"b!\"`) {
		t.Errorf("the messages are %q, and the dead letters %s", a.messages(), letters)
	}
}

func TestShellShowsAnAlert(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.resize(160, 50)
	sh.append("in.jsonl", `{"host": "a\u001b[2J", "load": 20}`+"\n")
	create := "CREATE OR REPLACE ALERT busy WITH ('text' = '{host} at {total}') AS SELECT host, sum(load) AS total FROM tail('in.jsonl') GROUP BY host HAVING total > "
	sh.press(create + "10;\r")
	sh.await(`\[busy firing\] a\\x1b\[2J at 20(?s:.*)` + atPrompt)
	sh.enter(create+"15;\r", "Job 2 (busy) runs")
	sh.enter("SHOW ALERTS;\r", "│ busy │ firing │")
	sh.append("in.jsonl", `{"host": "a\u001b[2J", "load": -8}`+"\n")
	sh.await(`\[busy resolved\] Resolved: a.* at 20`)
	sh.showsOnce("[busy firing]")
	sh.press(ctrlD)
	sh.exits()
}
