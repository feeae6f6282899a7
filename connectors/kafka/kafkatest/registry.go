package kafkatest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
)

// Registry is a mock of the calls of a schema registry that its formats make.
type Registry struct {
	URL string
	// Outages is how many of the next requests it is to fail.
	Outages atomic.Int32

	mu       sync.Mutex
	schemas  []sr.Schema // by ID, from 1
	subjects []string
}

// StartRegistry starts a registry that lasts until the test ends. Given a password, it lets in only the user "ann".
func StartRegistry(t testing.TB, password string) *Registry {
	r, routes := new(Registry), http.NewServeMux()
	routes.HandleFunc("GET /schemas/ids/{id}", r.serveSchema)
	routes.HandleFunc("POST /subjects/{subject}/versions", r.serveRegistration)
	routes.HandleFunc("GET /subjects/{subject}/versions/{id}", r.serveSchema)
	routes.HandleFunc("POST /subjects/{subject}", r.serveRegistration)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if user, given, _ := req.BasicAuth(); password != "" && (user != "ann" || given != password) {
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.Outages.Load() > 0 {
			r.Outages.Add(-1)
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			routes.ServeHTTP(w, req)
		}
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Add registers an Avro schema, and returns its ID.
func (r *Registry) Add(subject, schema string) int {
	return r.AddTyped(subject, sr.Schema{Schema: schema})
}

// AddTyped is Add for a schema of any type. Its version is its ID.
func (r *Registry) AddTyped(subject string, schema sr.Schema) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.subjects = append(r.subjects, subject)
	if i := slices.IndexFunc(r.schemas, func(s sr.Schema) bool { return s.Schema == schema.Schema }); i >= 0 {
		return i + 1
	}
	r.schemas = append(r.schemas, schema)
	return len(r.schemas)
}

// Schema returns the schema with an ID, or one with no text.
func (r *Registry) Schema(id int) sr.Schema {
	r.mu.Lock()
	defer r.mu.Unlock()
	if id < 1 || id > len(r.schemas) {
		return sr.Schema{}
	}
	return r.schemas[id-1]
}

// Subjects returns that of each registration or look-up so far.
func (r *Registry) Subjects() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.subjects)
}

func (r *Registry) serveSchema(w http.ResponseWriter, req *http.Request) {
	id, _ := strconv.Atoi(req.PathValue("id"))
	if schema := r.Schema(id); schema.Schema != "" {
		_ = json.NewEncoder(w).Encode(schema)
		return
	}
	http.Error(w, `{"error_code":40403,"message":"Schema not found"}`, http.StatusNotFound)
}

func (r *Registry) serveRegistration(w http.ResponseWriter, req *http.Request) {
	var schema sr.Schema
	if err := json.NewDecoder(req.Body).Decode(&schema); err != nil {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	id := r.AddTyped(req.PathValue("subject"), schema)
	_ = json.NewEncoder(w).Encode(map[string]int{"id": id, "version": id})
}
