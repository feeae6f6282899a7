package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
)

// webhook returns the URL of a server, and what lists some fields of its posts, once for each idempotency key.
func webhook(t *testing.T, fields string) (url string, posts func() []string) {
	var (
		mu           sync.Mutex
		bodies, keys []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		mu.Lock()
		defer mu.Unlock()
		if key := req.Header.Get("Idempotency-Key"); err == nil && !slices.Contains(keys, key) {
			bodies, keys = append(bodies, gjson.GetBytes(body, fields).Raw), append(keys, key)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(bodies)
	}
}

// post sends a body until the service takes it.
func (s *service) post(address, body string) {
	s.t.Helper()
	s.postUntil("200 OK", address, body)
}

func (s *service) postUntil(status, address, body string) {
	s.t.Helper()
	s.until(func() []string {
		answer, err := http.Post("http://"+address, "application/json", strings.NewReader(body))
		if err != nil {
			return []string{err.Error()}
		}
		defer answer.Body.Close()
		return []string{answer.Status}
	}, status)
}

func TestPostThatWouldStopTheQueryIsRefused(t *testing.T) {
	t.Parallel()
	url, posts := webhook(t, "[_op,total]")
	address, script := testenv.FreeAddr(t), filepath.Join(t.TempDir(), "sum.sql")
	check(t, os.WriteFile(script, fmt.Appendf(nil, `CREATE TABLE hook WITH ('connector' = 'http', 'url' = '%s') AS
		SELECT k, sum(v) AS total FROM http('%s') WHERE k <> 'note' AND ts > NOW() - INTERVAL '36500' DAY GROUP BY k`, url, address), 0o600))
	s := serve(t, script, nil, "--checkpoint", t.TempDir())
	post := func(status, k, v string) {
		s.postUntil(status, address, fmt.Sprintf(`{"ts": "2026-01-01 00:00:00", "k": %q, "v": %s}`, k, v))
	}
	post("200 OK", "a", "1")
	post("400 Bad Request", "b", `"abc"`)
	post("200 OK", "note", `"abc"`) // which the filter leaves out
	post("200 OK", "c", `"2.5"`)
	s.until(posts, `["+",1]`, `["+",2.5]`)
	s.stop(syscall.SIGTERM)
}

func TestAlertWhenAHostFallsSilent(t *testing.T) {
	t.Parallel()
	url, alerts := webhook(t, "[_op,host]")
	address, state := testenv.FreeAddr(t), t.TempDir()
	s := serve(t, examples+"/silent-hosts.sql", []string{"ALERT_URL=" + url + "/hush-hush"},
		"--var", "listen="+address, "--var", "seconds=1", "--checkpoint", state)
	s.post(address, `{"host": "web-1"}`)
	s.until(alerts, `["+","web-1"]`)
	s.post(address, `{"host": "web-1"}`)
	s.until(alerts, `["+","web-1"]`, `["-","web-1"]`, `["+","web-1"]`)
	wantUnsaid(t, "hush-hush", s.stop(syscall.SIGTERM), state)
}

func TestAnsweredPostsSurviveKills(t *testing.T) {
	t.Parallel()
	url, posts := webhook(t, "n")
	address, state, script := testenv.FreeAddr(t), t.TempDir(), filepath.Join(t.TempDir(), "relay.sql")
	check(t, os.WriteFile(script, fmt.Appendf(nil, `CREATE TABLE hook (n BIGINT) WITH ('connector' = 'http', 'url' = '%s');
		INSERT INTO hook SELECT n FROM http('%s')`, url, address), 0o600))
	const rounds, each = 5, 4
	for round := range rounds + 1 {
		s := serve(t, script, nil, "--checkpoint", state)
		if round == rounds {
			s.until(posts, strings.Fields(st.Lines("%d", rounds*each))...)
		}
		for n := range each {
			s.post(address, fmt.Sprintf(`{"n": %d}`, round*each+n))
		}
		s.stop(syscall.SIGKILL)
	}
}
