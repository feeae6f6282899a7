package s3

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/streamsql/streamsql/connectors/outage"
)

const (
	partBytes   = 16 << 20
	maxParts    = 10_000 // that S3 allows
	partsAtOnce = 8
	// idField is the metadata that holds an Upload's ID.
	idField = "Streamsql-Id"
)

// Upload is a file to be stored as an object.
type Upload struct {
	Key     string
	Content *io.SectionReader
	// ID is stored with the object, and tells it from any other that may have the key.
	ID string
	// Exclusive makes the upload fail with fs.ErrExist if another object has the key.
	Exclusive bool
	// Repeated is set if an earlier attempt may have stored the object, or left parts of it.
	Repeated bool
}

// Put makes an object appear whole or not at all. Doing so again changes nothing.
func (b *Bucket) Put(ctx context.Context, u Upload) error {
	if u.Repeated || u.Exclusive {
		if stored, err := b.isStored(ctx, u); stored || err != nil {
			return err
		}
	}
	err := b.put(ctx, u, u.Exclusive)
	if errors.Is(err, errUnsupported) && u.Exclusive { // then the look above has to do
		return b.put(ctx, u, false)
	} else if !errors.Is(err, errPrecondition) {
		return err
	} else if stored, err := b.isStored(ctx, u); stored || err != nil { // by a request whose answer was lost
		return err
	}
	return fs.ErrExist
}

// isStored reports whether an upload has been made. Credentials that may only write cannot tell.
func (b *Bucket) isStored(ctx context.Context, u Upload) (bool, error) {
	switch info, err := b.head(ctx, u.Key); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		return false, nil
	case err != nil:
		return false, err
	case info.UserMetadata[idField] == u.ID:
		return true, nil
	case u.Exclusive:
		return false, fs.ErrExist
	}
	return false, nil
}

func (b *Bucket) put(ctx context.Context, u Upload, exclusive bool) error {
	// Each request has an MD5, which the server checks, so the signature need not cover the content too.
	options := minio.PutObjectOptions{UserMetadata: map[string]string{idField: u.ID}, DisableContentSha256: true}
	last := minio.PutObjectOptions{} // of the request that makes the object appear
	if u.Content.Size() <= partBytes {
		last = options
	}
	if exclusive {
		last.SetMatchETagExcept("*")
	}
	return b.do(func(client *minio.Core) error {
		if u.Content.Size() > partBytes {
			return b.putInParts(ctx, client, u, options, last)
		}
		return send(ctx, client, u.Content, func(body io.Reader, sum string) error {
			_, err := client.PutObject(ctx, b.name, u.Key, body, u.Content.Size(), sum, "", last)
			return err
		})
	})
}

func (b *Bucket) putInParts(ctx context.Context, client *minio.Core, u Upload, first, last minio.PutObjectOptions) error {
	if u.Repeated {
		_ = client.RemoveIncompleteUpload(ctx, b.name, u.Key) // parts that stay cost money, but no reader sees them
	}
	id, err := client.NewMultipartUpload(ctx, b.name, u.Key, first)
	if err != nil {
		return err
	}
	total := u.Content.Size()
	size := max(partBytes, (total+maxParts-1)/maxParts)
	parts := make([]minio.CompletePart, (total+size-1)/size)
	group, sending := errgroup.WithContext(ctx)
	group.SetLimit(partsAtOnce)
	for i := 0; i < len(parts) && sending.Err() == nil; i++ {
		group.Go(func() error {
			content := io.NewSectionReader(u.Content, int64(i)*size, min(size, total-int64(i)*size))
			return send(sending, client, content, func(body io.Reader, sum string) error {
				part, err := client.PutObjectPart(sending, b.name, u.Key, id, i+1, body, content.Size(), minio.PutObjectPartOptions{Md5Base64: sum, DisableContentSha256: true})
				parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: part.ETag}
				return err
			})
		})
	}
	if err = group.Wait(); err == nil {
		_, err = client.CompleteMultipartUpload(ctx, b.name, u.Key, id, parts, last)
	}
	if err == nil {
		return nil
	}
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = client.AbortMultipartUpload(cleanup, b.name, u.Key, id)
	return err
}

// send makes the quick attempts at a request with a body, and gives each the body's MD5. It hides from
// the library that the body can be rewound, since that would do so while the last attempt still reads it.
func send(ctx context.Context, client *minio.Core, content *io.SectionReader, request func(body io.Reader, sum string) error) (last error) {
	body := func() io.Reader { return struct{ io.Reader }{io.NewSectionReader(content, 0, content.Size())} }
	hash := md5.New()
	if _, err := io.Copy(hash, body()); err != nil {
		return err
	}
	_ = outage.Policy{Notify: func(string) {}, Attempts: quickAttempts}.Do(ctx, func() error { // the caller needs the library's own error
		if last = request(body(), base64.StdEncoding.EncodeToString(hash.Sum(nil))); last != nil {
			return explain(last, client)
		}
		return nil
	})
	return last
}
