package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/sync/errgroup"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/store/s3/s3test"
)

// BenchmarkS3 times the program beside the bare library, which only gets at the bytes, and with 30 ms added to each request.
func BenchmarkS3(b *testing.B) {
	const events = `SELECT n, n %% %d AS shop, md5(n::STRING) AS id, '/items/' || md5((n %% 9973)::STRING) AS path, n * 0.37 AS price FROM generate(rows => 1500000)`
	server := s3test.Start(b)
	bare := st.Must(minio.New(st.Must(url.Parse(os.Getenv("AWS_ENDPOINT_URL"))).Host, &minio.Options{
		Creds: credentials.NewEnvAWS(), Region: "us-east-1", Transport: &http.Transport{MaxIdleConnsPerHost: 64},
	}))
	for _, c := range []struct {
		name, target, options string
		shops                 int
	}{
		{"json", "/a.json", "", 1000}, {"gzip", "/a.json.gz", "", 1000}, {"parquet", "/a.parquet", "", 1000},
		{"1000-json", "/", "(format 'json', partition_by 'shop')", 1000},
		{"1000-parquet", "/", "(format 'parquet', partition_by 'shop')", 1000},
		{"250-parquet", "/", "(format 'parquet', partition_by 'shop')", 250},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := server.Folder()
			csvOf(b, "-e", fmt.Sprintf("COPY (%s) TO '%s' %s", fmt.Sprintf(events, c.shops), dir+c.target, c.options))
			scan := func(b *testing.B) {
				csvOf(b, "-e", "SELECT sum(n), sum(price), max(id), max(path), max(shop) FROM '"+dir+c.target+"'")
			}
			size := download(b, bare, dir) // the server's first answers are slow
			timeBytes(b, "bare", size, func(b *testing.B) { download(b, bare, dir) })
			timeBytes(b, "scan", size, scan)
			server.Intercept(b, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				time.Sleep(30 * time.Millisecond)
				server.ServeHTTP(w, r)
			})
			timeBytes(b, "scan+30ms", size, scan)
		})
	}
	b.Run("write", func(b *testing.B) {
		local := filepath.Join(b.TempDir(), "a.json")
		write := func(b *testing.B, path string) {
			csvOf(b, "-e", fmt.Sprintf("COPY (%s) TO '%s' (overwrite true)", fmt.Sprintf(events, 1000), path))
		}
		write(b, local)
		size := st.Must(os.Stat(local)).Size()
		timeBytes(b, "local", size, func(b *testing.B) { write(b, local) })
		timeBytes(b, "bare", size, func(b *testing.B) {
			st.Must(bare.FPutObject(b.Context(), s3test.Bucket, "bare.json", local, minio.PutObjectOptions{}))
		})
		timeBytes(b, "copy", size, func(b *testing.B) { write(b, server.Folder()+"/a.json") })
	})
}

func timeBytes(b *testing.B, name string, size int64, do func(*testing.B)) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(size)
		for b.Loop() {
			do(b)
		}
	})
}

// download lists a folder, fetches its objects as fast as the library can, and drops them. It returns their size.
// Ranges come in parallel, but for gzip, which is inflated as it arrives.
func download(b *testing.B, client *minio.Client, dir string) (size int64) {
	var group errgroup.Group
	group.SetLimit(16)
	for o := range client.ListObjectsIter(b.Context(), s3test.Bucket, minio.ListObjectsOptions{Prefix: s3test.Key(dir) + "/", Recursive: true}) {
		rangeBytes, compressed := int64(8<<20), strings.HasSuffix(o.Key, ".gz")
		if size += o.Size; compressed {
			rangeBytes = o.Size
		}
		for from := int64(0); from < o.Size; from += rangeBytes {
			group.Go(func() error {
				var options minio.GetObjectOptions
				_ = options.SetRange(from, min(from+rangeBytes, o.Size)-1)
				body, _, _, err := minio.Core{Client: client}.GetObject(b.Context(), s3test.Bucket, o.Key, options)
				if err != nil {
					return err
				}
				defer body.Close()
				buffer := buffers.Get().(*[256 << 10]byte)
				defer buffers.Put(buffer)
				var content io.Reader = body
				if compressed {
					content = st.Must(gzip.NewReader(bufio.NewReaderSize(body, len(buffer))))
				}
				_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, content, buffer[:])
				return err
			})
		}
	}
	check(b, group.Wait())
	return size
}

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}
