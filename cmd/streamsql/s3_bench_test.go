package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/store/s3/s3test"
	"github.com/streamsql/streamsql/engine"
)

// BenchmarkS3 times the program beside the bare libraries, and with 30 ms added to each request.
// The libraries download the objects, and then also unpack those that are compressed.
func BenchmarkS3(b *testing.B) {
	const events = `SELECT n, n %% %d AS shop, md5(n::STRING) AS id, '/items/' || md5((n %% 9973)::STRING) AS path, n * 0.37 AS price FROM generate(rows => 1500000)`
	server := s3test.Start(b)
	bare := st.Must(minio.New(st.Must(url.Parse(os.Getenv("AWS_ENDPOINT_URL"))).Host, &minio.Options{
		Creds: credentials.NewEnvAWS(), Region: "us-east-1", Transport: &http.Transport{MaxIdleConnsPerHost: 64},
	}))
	for _, c := range []struct {
		name, target, options string
		shops                 int
		unpack                objectReader
	}{
		{"json", "/a.json", "", 1000, nil}, {"gzip", "/a.json.gz", "", 1000, inflate}, {"parquet", "/a.parquet", "", 1000, readPages},
		{"1000-json", "/", "(format 'json', partition_by 'shop')", 1000, nil},
		{"1000-parquet", "/", "(format 'parquet', partition_by 'shop')", 1000, readPages},
		{"250-parquet", "/", "(format 'parquet', partition_by 'shop')", 250, readPages},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := server.Folder()
			csvOf(b, "-e", fmt.Sprintf("COPY (%s) TO '%s' %s", fmt.Sprintf(events, c.shops), dir+c.target, c.options))
			scan := func(b *testing.B) {
				csvOf(b, "-e", "SELECT sum(n), sum(price), max(id), max(path), max(shop) FROM '"+dir+c.target+"'")
			}
			size := download(b, bare, dir, drop) // the server's first answers are slow
			timeBytes(b, "bare", size, func(b *testing.B) { download(b, bare, dir, drop) })
			if c.unpack != nil {
				timeBytes(b, "bare+unpack", size, func(b *testing.B) { download(b, bare, dir, c.unpack) })
			}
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

// objectReader reads an object, given a way to get its ranges, and drops it.
type objectReader func(size int64, get func(from, to int64) io.ReadCloser) error

// download reads the objects of a folder, 16 at a time, and returns their size.
func download(b *testing.B, client *minio.Client, dir string, read objectReader) (size int64) {
	var group errgroup.Group
	group.SetLimit(16)
	for o := range client.ListObjectsIter(b.Context(), s3test.Bucket, minio.ListObjectsOptions{Prefix: s3test.Key(dir) + "/", Recursive: true}) {
		size += o.Size
		group.Go(func() error {
			return read(o.Size, func(from, to int64) io.ReadCloser {
				var options minio.GetObjectOptions
				_ = options.SetRange(from, to-1)
				body, _, _, err := minio.Core{Client: client}.GetObject(b.Context(), s3test.Bucket, o.Key, options)
				return st.Must(body, err)
			})
		})
	}
	check(b, group.Wait())
	return size
}

// inRanges calls read for each range of an object, 16 at a time.
func inRanges(size int64, get func(from, to int64) io.ReadCloser, read func(from, to int64, body io.Reader) error) error {
	const rangeBytes = 8 << 20
	return engine.RunTasks(16, int((size+rangeBytes-1)/rangeBytes), func(t engine.Task) error {
		from, to := int64(t.Part)*rangeBytes, min(int64(t.Part+1)*rangeBytes, size)
		body := get(from, to)
		defer body.Close()
		return read(from, to, body)
	})
}

func drop(size int64, get func(from, to int64) io.ReadCloser) error {
	return inRanges(size, get, func(_, _ int64, body io.Reader) error { return discard(body) })
}

// inflate takes the object in one request, and decompresses it as it arrives.
func inflate(size int64, get func(from, to int64) io.ReadCloser) error {
	body := get(0, size)
	defer body.Close()
	return discard(st.Must(gzip.NewReader(bufio.NewReaderSize(body, copyBytes))))
}

// readPages has parquet-go decompress and decode every page, with the column chunks side by side.
func readPages(size int64, get func(from, to int64) io.ReadCloser) error {
	content := borrowBuffer(size)
	defer buffers.Put(content)
	if err := inRanges(size, get, func(from, to int64, body io.Reader) error {
		_, err := io.ReadFull(body, (*content)[from:to])
		return err
	}); err != nil {
		return err
	}
	var chunks []parquet.ColumnChunk
	for _, group := range st.Must(parquet.OpenFile(bytes.NewReader(*content), size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))).RowGroups() {
		chunks = append(chunks, group.ColumnChunks()...)
	}
	return engine.RunTasks(engine.Cores, len(chunks), func(t engine.Task) error {
		pages := chunks[t.Part].Pages()
		defer pages.Close()
		for {
			page, err := pages.ReadPage()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			parquet.Release(page)
		}
	})
}

const copyBytes = 256 << 10

func discard(r io.Reader) error {
	buffer := borrowBuffer(copyBytes)
	defer buffers.Put(buffer)
	_, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r, *buffer)
	return err
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func borrowBuffer(size int64) *[]byte {
	buffer := buffers.Get().(*[]byte)
	*buffer = slices.Grow((*buffer)[:0], int(size))[:size]
	return buffer
}
