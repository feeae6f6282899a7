// Package s3test gives a test an S3 server of its own, SeaweedFS, in a temporary folder and on free loopback ports.
package s3test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/signer"

	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/testenv"
)

// The bucket and the user of every server.
const (
	Bucket    = "data"
	AccessKey = "keeper"
	SecretKey = "open-sesame"
)

// Server is a running server, which is stopped and removed when its test ends.
type Server struct {
	// Client reaches it directly. The environment leads through a proxy, where Intercept can step in.
	Client *minio.Client

	t           testing.TB
	prefixes    atomic.Int64
	interceptor atomic.Pointer[Interceptor]
}

// Interceptor answers a request itself, or passes it on to the server.
type Interceptor func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Start starts a server and points AWS's variables at it, or skips the test if SeaweedFS is not installed.
func Start(t testing.TB) *Server {
	t.Helper()
	testenv.Need(t, program)
	s, p := &Server{t: t}, early.Swap(nil)
	if p == nil {
		p = launch()
	}
	t.Cleanup(p.stop)
	Isolate(t)
	t.Setenv("AWS_ACCESS_KEY_ID", AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", SecretKey)
	if err := s.connect(p.addr); err != nil {
		p.stop()
		t.Fatalf("the server did not start: %v\n%s", err, &p.output)
	}
	return s
}

// Isolate hides the user's own AWS configuration from a test, and leaves it an endpoint at which nothing listens.
func Isolate(t testing.TB) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	none := filepath.Join(t.TempDir(), "none")
	t.Setenv("AWS_CONFIG_FILE", none)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", none)
	t.Setenv("AWS_ENDPOINT_URL", "http://"+testenv.FreeAddr(t))
}

// connect waits until the server takes objects, and starts the proxy.
func (s *Server) connect(addr string) (err error) {
	s.Client, err = minio.New(addr, &minio.Options{Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: "us-east-1", MaxRetries: 1})
	must(err)
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Minute)
	defer cancel()
	for stored := 0; stored < 2; { // the server takes one object before it warms up
		_ = s.Client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}) // an earlier attempt may have made it
		if _, err = s.Client.PutObject(ctx, Bucket, ".ready", strings.NewReader("."), 1, minio.PutObjectOptions{}); err == nil {
			stored++
		} else if !outage.Sleep(ctx, 50*time.Millisecond) {
			return err
		}
	}
	server := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addr})
	server.Transport, server.ErrorLog = &http.Transport{MaxIdleConnsPerHost: 100, DisableCompression: true}, log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := s.interceptor.Load(); intercept != nil {
			(*intercept)(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(proxy.Close)
	s.t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
	return nil
}

// Intercept gives every request to a function, until stop is called or the test ends.
func (s *Server) Intercept(t testing.TB, intercept Interceptor) (stop func()) {
	stop = func() { s.interceptor.CompareAndSwap(&intercept, nil) }
	s.interceptor.Store(&intercept)
	t.Cleanup(stop)
	return stop
}

// Refuse answers a request with one of S3's errors.
func Refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>for the key %s</Message></Error>", code, SecretKey)
}

// Signed returns a request that has been changed, with a new signature.
func Signed(r *http.Request) *http.Request {
	return signer.SignV4(*r, AccessKey, SecretKey, "", "us-east-1")
}

// Folder returns the URL of a new prefix, without a last slash. It holds files, given as name and content in turn.
func (s *Server) Folder(files ...string) string {
	folder := fmt.Sprintf("s3://%s/%d", Bucket, s.prefixes.Add(1))
	for file := range slices.Chunk(files, 2) {
		s.Put(folder+"/"+file[0], file[1])
	}
	return folder
}

// Key returns the key in the URL of an object.
func Key(url string) string { return strings.TrimPrefix(url, "s3://"+Bucket+"/") }

// Put stores the object at a URL.
func (s *Server) Put(url, content string) {
	_, err := s.Client.PutObject(s.t.Context(), Bucket, Key(url), strings.NewReader(content), int64(len(content)), minio.PutObjectOptions{DisableContentSha256: true})
	must(err)
}

// Remove deletes the object at a URL.
func (s *Server) Remove(url string) {
	must(s.Client.RemoveObject(s.t.Context(), Bucket, Key(url), minio.RemoveObjectOptions{}))
}

// Objects returns the content of each object in a folder, by the rest of its key.
func (s *Server) Objects(folder string) map[string]string {
	objects, prefix := map[string]string{}, Key(folder)+"/"
	for info := range s.Client.ListObjectsIter(s.t.Context(), Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		must(info.Err)
		o, err := s.Client.GetObject(s.t.Context(), Bucket, info.Key, minio.GetObjectOptions{})
		must(err)
		content, err := io.ReadAll(o)
		must(err)
		must(o.Close())
		objects[strings.TrimPrefix(info.Key, prefix)] = string(content)
	}
	return objects
}

// must panics, since a subtest may be the caller.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
