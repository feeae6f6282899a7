package store

import (
	"context"
	"net/url"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/store/remote"
	"github.com/streamsql/streamsql/connectors/store/s3"
	"github.com/streamsql/streamsql/connectors/store/web"
)

// server is where the files of a remote location are.
type server struct {
	client *remote.Client
	bucket *s3.Bucket // nil on the web
	file   *web.File  // nil in S3
	// planned, if set, keeps the first listing, since planning a statement asks for it many times.
	planned *keptListing
	// inherited, if set, is what the next listing finds.
	inherited []remote.Object
}

// locateURL resolves a path that has a scheme. Its user, password and query are in none of the location's spellings.
func locateURL(env connectors.Env, given option.Given, scheme, rest string) (at Location, _ error) {
	refusal := func(message string) error { return &option.Error{Name: given.Name, Message: message} }
	var service remote.Service
	at.server = &server{planned: &keptListing{}}
	switch strings.ToLower(scheme) {
	case "s3", "s3a":
		name, key, _ := strings.Cut(rest, "/")
		if !s3.ValidName(name) {
			return Location{}, refusal("the path must start with the name of one bucket, as in s3://bucket/key; credentials come from AWS's variables and files")
		}
		at.server.bucket = s3.NewBucket(name)
		at.Abs, service = "s3://"+name+"/"+key, at.server.bucket
	case "http", "https":
		address, err := url.Parse(given.Value)
		if err != nil || address.Host == "" {
			return Location{}, refusal("the path is not a valid URL; escape its special characters with %")
		}
		at.server.file = web.New(address)
		at.Abs, service = address.Scheme+"://"+address.Host+address.EscapedPath(), at.server.file
	default:
		return Location{}, refusal("the path must name local files, or start with s3://, https:// or http://")
	}
	if at.Written, at.Shown = at.Abs, at.Abs; given.Secret {
		at.Shown = secretPath
	}
	at.server.client = remote.NewClient(env, at.Shown, service)
	return at, nil
}

// Remote reports whether the location is on a server.
func (l Location) Remote() bool { return l.server != nil }

// AllowPages lets a URL lead to a web page, which is otherwise an error. It is called before the location is listed.
func (l Location) AllowPages() {
	if l.Remote() && l.server.file != nil {
		l.server.file.AllowPages()
	}
}

// Bucket returns the location's bucket, the client through which to use it, and the key or prefix in it. The bucket is nil if there is none.
func (l Location) Bucket() (_ *s3.Bucket, _ *remote.Client, key string) {
	if l.server == nil {
		return nil, nil, ""
	}
	return l.server.bucket, l.server.client, l.key()
}

func (l Location) key() string {
	if l.server.bucket == nil {
		return ""
	}
	return strings.SplitN(l.Abs, "/", 4)[3]
}

// During returns the location for one run of a query, in which a remote one is read under the run's context.
// The first finite run goes by the listing that its plan was made with, and any other lists afresh each time.
func (l Location) During(ctx context.Context, endless bool) Location {
	if l.server == nil {
		return l
	}
	planned := l.server.planned
	l.server = &server{client: l.server.client.With(ctx, endless), bucket: l.server.bucket}
	if planned != nil && !endless {
		l.server.inherited = planned.handOver()
	}
	return l
}

const globCharacters = `*?[{\`

// folderOf returns the start, ending in a slash, that a remote path shares with all the objects below it or matching it.
func folderOf(path string) string {
	if i := strings.IndexAny(path, globCharacters); i >= 0 {
		return path[:strings.LastIndexByte(path[:i], '/')+1]
	} else if path == "" || strings.HasSuffix(path, "/") {
		return path
	}
	return path + "/"
}

// below returns the location of an object, given the rest of its key. Keys are not cleaned as paths are.
func (l Location) below(rest string) Location {
	abs := folderOf(l.Abs) + rest
	if l.Shown != secretPath {
		return Location{abs, abs, abs, l.server}
	}
	return Location{abs, abs, secretPath + "/" + rest, l.server}
}
