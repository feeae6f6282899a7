// Package s3 reads and writes the objects of Amazon S3, and of the servers that speak its protocol.
package s3

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/streamsql/streamsql/connectors/store/remote"
)

// quickAttempts are the library's own, within about two seconds. They repeat one page of a listing, where a remote.Client would repeat it all.
const quickAttempts = 5

// Bucket is a remote.Service. It reads the user's configuration when it is first used.
type Bucket struct {
	name string
	// transport carries the requests for objects, and identity those for credentials.
	transport, identity http.RoundTripper

	mu     sync.Mutex
	config *config
	client *minio.Core // for the config's region
}

// NewBucket returns the bucket with a name.
func NewBucket(name string) *Bucket {
	return &Bucket{name: name, transport: remote.Transport(), identity: http.DefaultTransport}
}

// ValidName reports whether a bucket may have a name.
func ValidName(name string) bool {
	return s3utils.CheckValidBucketName(name) == nil && !strings.Contains(name, ":")
}

// connect returns the client, and its region. If region is set, the bucket has turned out to be there.
func (b *Bucket) connect(region string) (_ *minio.Core, _ string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.config == nil {
		if b.config, err = loadConfig(); err != nil {
			return nil, "", err
		}
	}
	c := b.config
	if region != "" && region != c.region {
		c.region, b.client = region, nil
	}
	if b.client == nil {
		b.client, err = minio.NewCore(c.endpoint.Host, &minio.Options{
			Secure: c.endpoint.Scheme == "https", Region: c.region, BucketLookup: c.addressing, Transport: b.transport, MaxRetries: quickAttempts,
			Creds: credentials.New(&provider{client: &http.Client{Transport: b.identity, Timeout: identityTimeout}}),
		})
		if err != nil {
			return nil, "", errEndpoint
		}
		b.client.SetS3EnableDualstack(false) // private networks often route only the usual names
	}
	return b.client, c.region, nil
}

// do makes a request, and makes it again if the answer is that the bucket is in another region.
func (b *Bucket) do(request func(*minio.Core) error) error {
	client, region, err := b.connect("")
	if err != nil {
		return err
	}
	err = request(client)
	if answer, ok := errors.AsType[minio.ErrorResponse](err); ok && answer.Region != "" && answer.Region != region {
		if client, _, err = b.connect(answer.Region); err == nil {
			err = request(client)
		}
	}
	if err != nil {
		return explain(err, client)
	}
	return nil
}

func objectOf(info minio.ObjectInfo) remote.Object {
	return remote.Object{Key: info.Key, Size: info.Size, Modified: info.LastModified, Version: info.ETag}
}

// Stat implements remote.Service.
func (b *Bucket) Stat(ctx context.Context, key string) (remote.Object, error) {
	info, err := b.head(ctx, key)
	return objectOf(info), err
}

func (b *Bucket) head(ctx context.Context, key string) (info minio.ObjectInfo, err error) {
	err = b.do(func(client *minio.Core) (err error) {
		info, err = client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
		return err
	})
	return info, err
}

// Get implements remote.Service.
func (b *Bucket) Get(ctx context.Context, o remote.Object, offset int64, data []byte) error {
	var options minio.GetObjectOptions
	if err := errors.Join(options.SetRange(offset, offset+int64(len(data))-1), options.SetMatchETag(o.Version)); err != nil {
		return remote.Errorf(nil, "the server gives it no ETag, without which a change could not be noticed")
	}
	var read error
	err := b.do(func(client *minio.Core) error {
		body, info, header, err := client.GetObject(ctx, b.name, o.Key, options)
		if err == nil {
			defer body.Close()
			read = remote.ReadRange(o, offset, data, info.ETag, header, body)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errPrecondition) {
		return remote.ErrChanged
	} else if err != nil {
		return err
	}
	return read
}

// Query says which objects to list.
type Query struct {
	Prefix string
	// Shallow stops at the next slash, and lists what is beyond it as one key that ends there.
	Shallow bool
	// Limit, if set, is the most to list.
	Limit int
}

// List returns the objects of a query, from as many pages as it takes.
func (b *Bucket) List(ctx context.Context, q Query) (objects []remote.Object, err error) {
	options := minio.ListObjectsOptions{Prefix: q.Prefix, Recursive: !q.Shallow, MaxKeys: q.Limit, FetchOwner: new(false)}
	err = b.do(func(client *minio.Core) error {
		objects = nil
		for info := range client.ListObjectsIter(ctx, b.name, options) {
			if info.Err != nil {
				return info.Err
			} else if objects = append(objects, objectOf(info)); len(objects) == q.Limit {
				break
			}
		}
		return ctx.Err() // the library ends a cancelled listing as if it were whole
	})
	return objects, err
}

// Delete removes an object, if it is there.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	return b.do(func(client *minio.Core) error {
		return client.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{})
	})
}
