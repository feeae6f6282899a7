// Package web reads the file at an http:// or https:// URL.
package web

import (
	"bufio"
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
	url         string
	client      http.Client
	allowsPages bool
}

// New returns the file at a URL, which may have a user, a password and a query.
func New(address *url.URL) *File {
	return &File{url: address.String(), client: http.Client{Transport: remote.Transport(), CheckRedirect: checkRedirect}, allowsPages: namesPage(address)}
}

// AllowPages keeps Stat from refusing a web page.
func (f *File) AllowPages() { f.allowsPages = true }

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

// Stat asks for the first bytes, since a signed URL allows no HEAD. It downloads a file
// whose server gives no ranges, or nothing by which to tell that two ranges are of one version.
func (f *File) Stat(ctx context.Context, _ string) (remote.Object, error) {
	o, err := f.stat(ctx, sniffedBytes)
	if errors.Is(err, errNeedsWhole) {
		return f.stat(ctx, 0)
	}
	return o, err
}

var errNeedsWhole = errors.New("a range does not tell the file's size and version")

// stat asks for so many of the first bytes, or for the whole file if that is zero.
func (f *File) stat(ctx context.Context, length int64) (remote.Object, error) {
	answer, err := f.get(ctx, 0, length)
	if err != nil {
		return remote.Object{}, err
	}
	defer answer.Body.Close()
	o, body := describe(answer), bufio.NewReader(answer.Body)
	start, err := body.Peek(sniffedBytes + 1) // past a range's end, so that the connection is used again
	switch {
	case answer.StatusCode == http.StatusRequestedRangeNotSatisfiable && length > 0: // the file is empty
		return o, errNeedsWhole
	case err != nil && !errors.Is(err, io.EOF):
		return o, remote.NetworkError(err, advice)
	case !f.allowsPages && isPage(answer.Header.Get("Content-Type"), start):
		return o, errPage
	case answer.StatusCode == http.StatusOK || length == 0:
		return download(answer, body)
	}
	_, total, _ := strings.Cut(answer.Header.Get("Content-Range"), "/")
	size, err := strconv.ParseUint(total, 10, 62)
	if o.Size = int64(size); err != nil || o.Version == "" {
		return o, errNeedsWhole
	}
	return o, nil
}

func describe(answer *http.Response) (o remote.Object) {
	modified := answer.Header.Get("Last-Modified")
	o.Modified, _ = http.ParseTime(cmp.Or(modified, "Thu, 01 Jan 1970 00:00:00 GMT"))
	o.Version = cmp.Or(answer.Header.Get("ETag"), modified)
	return o
}

// download keeps a whole answer in a file that has no name, and that goes when the object is collected.
func download(answer *http.Response, body io.Reader) (remote.Object, error) {
	o := describe(answer)
	if answer.StatusCode != http.StatusOK {
		return o, remote.Errorf(nil, "the server answered HTTP %d to a request for the whole file", answer.StatusCode)
	}
	file, err := disk.CreateNameless("")
	if err != nil {
		return o, cannotKeep(err)
	}
	hash := xxh3.New()
	o.Size, err = io.Copy(io.MultiWriter(file, hash), io.LimitReader(body, maxDownload+1))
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
