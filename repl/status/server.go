package status

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

//go:embed page
var page embed.FS

const (
	// contentPolicy lets the page load only its own files, and never make markup of a string.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
	// requestTimeout bounds each request, and each idle connection.
	requestTimeout = 30 * time.Second
)

// ParseAddress reads HOST:PORT, or a port alone, which is on loopback.
func ParseAddress(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = "", text
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errors.New("write a port such as 4040, or HOST:PORT")
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// Server serves a board over HTTP.
type Server struct {
	// URL is where the page is.
	URL     string
	http    http.Server
	serving sync.WaitGroup
}

// Serve starts a server on an address from ParseAddress. It must be closed.
func Serve(address string, board *Board) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	handler := routes(board)
	if listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		handler = localOnly(hostOf(address), handler)
	}
	s := &Server{
		URL:  "http://" + listener.Addr().String(),
		http: http.Server{Handler: handler, ReadTimeout: requestTimeout, WriteTimeout: requestTimeout},
	}
	s.serving.Go(func() { _ = s.http.Serve(listener) }) // it fails once it is closed
	return s, nil
}

// Close ends all connections.
func (s *Server) Close() error {
	defer s.serving.Wait()
	return s.http.Close()
}

func routes(board *Board) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(board.Metrics(), promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", board.serveHealth)
	mux.HandleFunc("GET /jobs", board.serveJobs)
	mux.HandleFunc("GET /jobs/{key}", board.serveJob)
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, page, "page"+strings.TrimSuffix(r.URL.Path, "/"))
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// localOnly refuses a request for another host, as a web site sends that has pointed its name at loopback.
func localOnly(name string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := hostOf(r.Host)
		if ip, _ := netip.ParseAddr(host); !ip.IsLoopback() && host != "localhost" && host != name {
			http.Error(w, "This server is on loopback, and answers only to localhost and its address.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func hostOf(address string) string { return strings.ToLower((&url.URL{Host: address}).Hostname()) }

func (b *Board) serveHealth(w http.ResponseWriter, _ *http.Request) {
	var lines []string
	if n := b.failures(); n > 0 {
		lines = append(lines, fmt.Sprintf("failed jobs: %d", n))
	}
	for _, t := range b.trackers() {
		job := t.snapshot()
		for _, p := range job.Problems {
			lines = append(lines, fmt.Sprintf("job %d (%s): %s", job.ID, job.Name, p.Text))
		}
	}
	if lines != nil {
		http.Error(w, strings.Join(lines, "\n"), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (b *Board) serveJobs(w http.ResponseWriter, _ *http.Request) {
	jobs := []summary{}
	for _, t := range b.trackers() {
		jobs = append(jobs, t.snapshot().summary)
	}
	writeJSON(w, jobs)
}

func (b *Board) serveJob(w http.ResponseWriter, r *http.Request) {
	for _, t := range b.trackers() {
		if strconv.Itoa(t.summary().Key) == r.PathValue("key") {
			writeJSON(w, t.snapshot())
			return
		}
	}
	http.NotFound(w, r)
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // only a client that has left can fail it
}
