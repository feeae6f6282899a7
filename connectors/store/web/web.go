// Package web reads the file at an http:// or https:// URL.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/store/remote"
	"github.com/streamsql/streamsql/engine/disk"
)

const (
	maxRedirects = 10
	// maxDownload keeps an answer that never ends from filling the disk.
	maxDownload = 16 << 30
	advice      = "check the URL and the network"
)

// File is the remote.Service of one URL. It ignores keys.
type File struct {
	url    string
	client http.Client
	// first is the download of the first Stat, until the second has taken it. A statement asks once to plan and once to read.
	first atomic.Pointer[remote.Object]
	asked atomic.Bool
}

// New returns the file at a URL, which may have a user, a password and a query.
func New(address *url.URL) *File {
	return &File{url: address.String(), client: http.Client{Transport: remote.Transport(), CheckRedirect: checkRedirect}}
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Referer") // it would pass the query on
	switch {
	case len(earlier) > maxRedirects:
		return remote.Errorf(nil, "it redirects more than %d times; check the URL", maxRedirects)
	case next.URL.Scheme != "https" && (next.URL.Scheme != "http" || earlier[len(earlier)-1].URL.Scheme != "http"):
		return remote.Errorf(nil, "it redirects to an address that is not https://; if you trust that one, name it")
	}
	return nil
}

// get asks for a range, or for the whole file if length is zero.
func (f *File) get(ctx context.Context, offset, length int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url, nil)
	if err != nil {
		return nil, remote.Errorf(nil, "it is not a valid URL")
	}
	request.Header.Set("User-Agent", "streamsql")
	if length > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	}
	answer, err := f.client.Do(request)
	if err != nil {
		return nil, remote.NetworkError(err, advice)
	}
	switch status := answer.StatusCode; status {
	case http.StatusOK, http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		return answer, nil
	case http.StatusNotFound, http.StatusGone:
		err = remote.Errorf(fs.ErrNotExist, "the server has no such file (HTTP %d); check the URL", status)
	case http.StatusUnauthorized, http.StatusForbidden:
		err = remote.Errorf(fs.ErrPermission, "the server refuses access (HTTP %d); check the URL's user and password, or whether its signature has expired", status)
	default:
		err = remote.RetryIfBusy(remote.Errorf(nil, "the server answered HTTP %d %s", status, http.StatusText(status)), status, answer.Header.Get("Retry-After"))
	}
	_ = answer.Body.Close() // it was only read
	return nil, err
}

// Stat asks for the first byte, since a signed URL allows no HEAD. It downloads a file
// whose server gives no ranges, or nothing by which to tell that two ranges are of one version.
func (f *File) Stat(ctx context.Context, _ string) (remote.Object, error) {
	if o := f.first.Swap(nil); o != nil {
		return *o, nil
	}
	answer, err := f.get(ctx, 0, 1)
	if err == nil && answer.StatusCode != http.StatusOK {
		_, _ = io.CopyN(io.Discard, answer.Body, 2) // so that the connection is used again
		_ = answer.Body.Close()
		size, sizeErr := strconv.ParseUint(strings.TrimPrefix(answer.Header.Get("Content-Range"), "bytes 0-0/"), 10, 62)
		if o := describe(answer); sizeErr == nil && o.Version != "" {
			o.Size = int64(size)
			return o, nil
		}
		answer, err = f.get(ctx, 0, 0)
	}
	if err != nil {
		return remote.Object{}, err
	}
	defer answer.Body.Close()
	o, err := download(answer)
	if err == nil && !f.asked.Swap(true) {
		f.first.Store(&o)
	}
	return o, err
}

func describe(answer *http.Response) (o remote.Object) {
	modified := answer.Header.Get("Last-Modified")
	o.Modified, _ = http.ParseTime(cmp.Or(modified, "Thu, 01 Jan 1970 00:00:00 GMT"))
	o.Version = cmp.Or(answer.Header.Get("ETag"), modified)
	return o
}

// download keeps a whole answer in a file that has no name, and that goes when the object is collected.
func download(answer *http.Response) (remote.Object, error) {
	o := describe(answer)
	if answer.StatusCode != http.StatusOK {
		return o, remote.Errorf(nil, "the server answered HTTP %d to a request for the whole file", answer.StatusCode)
	}
	file, err := disk.CreateNameless("")
	if err != nil {
		return o, cannotKeep(err)
	}
	hash := xxh3.New()
	o.Size, err = io.Copy(io.MultiWriter(file, hash), io.LimitReader(answer.Body, maxDownload+1))
	switch _, local := errors.AsType[*fs.PathError](err); {
	case local:
		err = cannotKeep(err)
	case err != nil:
		err = remote.NetworkError(err, advice)
	case o.Size > maxDownload:
		err = remote.Errorf(nil, "its server gives no ranges, and it is longer than the limit of %s for a download; pipe it from curl and read stdin", humanize.IBytes(maxDownload))
	default:
		o.Download, o.Version = file, strconv.FormatUint(hash.Sum64(), 16)
		return o, nil
	}
	_ = file.Close()
	return o, err
}

func cannotKeep(err error) error {
	return remote.Errorf(nil, "its server gives no ranges, and it cannot be downloaded (%v); set TMPDIR to a folder with room", connectors.Cause(err))
}

// Get implements remote.Service.
func (f *File) Get(ctx context.Context, o remote.Object, offset int64, data []byte) error {
	answer, err := f.get(ctx, offset, int64(len(data)))
	if errors.Is(err, fs.ErrNotExist) {
		return remote.ErrChanged
	} else if err != nil {
		return err
	}
	defer answer.Body.Close()
	return remote.ReadRange(o, offset, data, describe(answer).Version, answer.Header, answer.Body)
}
