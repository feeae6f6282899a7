package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/sync/errgroup"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/store/s3/s3test"
)

// BenchmarkS3 times the program beside the bare library, and with 30 ms added to each request.
func BenchmarkS3(b *testing.B) {
	const events = `SELECT n, n % 1000 AS shop, md5(n::STRING) AS id, '/items/' || md5((n % 9973)::STRING) AS path, n * 0.37 AS price FROM generate(rows => 1500000)`
	server := s3test.Start(b)
	bare := st.Must(minio.New(st.Must(url.Parse(os.Getenv("AWS_ENDPOINT_URL"))).Host, &minio.Options{
		Creds: credentials.NewEnvAWS(), Region: "us-east-1", Transport: &http.Transport{MaxIdleConnsPerHost: 64},
	}))
	for _, c := range []struct{ name, target, options string }{
		{"json", "/a.json", ""}, {"gzip", "/a.json.gz", ""}, {"parquet", "/a.parquet", ""},
		{"small-json", "/", "(format 'json', partition_by 'shop')"}, {"small-parquet", "/", "(format 'parquet', partition_by 'shop')"},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := server.Folder()
			csvOf(b, "-e", fmt.Sprintf("COPY (%s) TO '%s' %s", events, dir+c.target, c.options))
			var objects []minio.ObjectInfo
			var size int64
			for o := range bare.ListObjectsIter(b.Context(), s3test.Bucket, minio.ListObjectsOptions{Prefix: s3test.Key(dir) + "/", Recursive: true}) {
				objects, size = append(objects, o), size+o.Size
			}
			scan := func(b *testing.B) {
				csvOf(b, "-e", "SELECT sum(n), sum(price), max(id), max(path), max(shop) FROM '"+dir+c.target+"'")
			}
			check(b, download(b, bare, objects)) // the server's first answers are slow
			timeBytes(b, "bare", size, func(b *testing.B) { check(b, download(b, bare, objects)) })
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
			csvOf(b, "-e", fmt.Sprintf("COPY (%s) TO '%s' (overwrite true)", events, path))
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

// download fetches objects as fast as the library can, in ranges and in parallel, and drops them.
func download(b *testing.B, client *minio.Client, objects []minio.ObjectInfo) error {
	const rangeBytes = 8 << 20
	var group errgroup.Group
	group.SetLimit(16)
	for _, o := range objects {
		for from := int64(0); from < o.Size; from += rangeBytes {
			group.Go(func() error {
				var options minio.GetObjectOptions
				_ = options.SetRange(from, min(from+rangeBytes, o.Size)-1)
				body, _, _, err := minio.Core{Client: client}.GetObject(b.Context(), s3test.Bucket, o.Key, options)
				if err == nil {
					defer body.Close()
					_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, body, make([]byte, 256<<10))
				}
				return err
			})
		}
	}
	return group.Wait()
}
