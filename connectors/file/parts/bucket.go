package parts

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/streamsql/streamsql/connectors/store/remote"
	"github.com/streamsql/streamsql/connectors/store/s3"
)

// stagingPattern names the temporary folder in which a run without a checkpoint writes the files that it is to upload.
const stagingPattern = "streamsql-upload-*"

// Bucket is a prefix in S3. The sink writes its hidden files on this machine, and publishing uploads and then removes them.
// A file's key is chosen before a checkpoint covers it, so an upload that a restart repeats adds nothing.
type Bucket struct {
	S3     *s3.Bucket
	Client *remote.Client
	// Prefix is empty, or ends in a slash.
	Prefix string

	config *Config
	// failure is that of an upload, after which the sink is only closed.
	failure error
}

// during makes later requests part of a context. It does nothing for a local sink, which has no Bucket.
func (b *Bucket) during(ctx context.Context, endless bool) {
	if b != nil && ctx != nil {
		b.Client = b.Client.With(ctx, endless)
	}
}

func (b *Bucket) key(name string) string { return b.Prefix + filepath.ToSlash(name) }

func (b *Bucket) size(name string) (int64, error) {
	o, err := b.Client.Stat(b.key(name))
	return o.Size, err
}

func (b *Bucket) open(name string) (io.ReadCloser, error) {
	o, err := b.Client.Stat(b.key(name))
	if err != nil {
		return nil, err
	}
	return io.NopCloser(io.NewSectionReader(b.Client.Open(o), 0, o.Size)), nil
}

func (b *Bucket) list(folder string) (names []string, err error) {
	var listed []remote.Object
	err = b.Client.Do(func(ctx context.Context) (err error) {
		listed, err = b.S3.List(ctx, s3.Query{Prefix: b.key(folder), Shallow: true})
		return err
	})
	for _, o := range listed {
		if name := strings.TrimPrefix(o.Key, b.key(folder)); name != "" {
			names = append(names, name)
		}
	}
	return names, err
}

func (b *Bucket) publish(drafts []pendingFile) error {
	if len(drafts) == 0 || b.failure != nil {
		return b.failure
	}
	b.failure = inParallel(drafts, b.upload)
	if b.failure == nil {
		b.failure = b.config.failed(b.config.Disk.SyncFolder(b.config.Folder))
	}
	return b.failure
}

func (b *Bucket) upload(d pendingFile) error {
	c := b.config
	f, err := os.Open(c.path(d.Name))
	if errors.Is(err, fs.ErrNotExist) && d.maybePublished {
		return nil
	} else if err != nil {
		return c.failed(err)
	}
	u := s3.Upload{
		Key: b.key(d.Target), Content: io.NewSectionReader(f, 0, d.Size), ID: d.Name[strings.LastIndexByte(d.Name, '.')+1:],
		Exclusive: c.File != "" && !d.Replaces, Repeated: d.maybePublished,
	}
	err = b.Client.Do(func(ctx context.Context) error {
		defer func() { u.Repeated = true }()
		return b.S3.Put(ctx, u)
	})
	if _ = f.Close(); errors.Is(err, fs.ErrExist) {
		return c.errAppeared()
	} else if err != nil {
		return c.failed(err)
	}
	return c.failed(c.Disk.Remove(c.path(d.Name)))
}

func (b *Bucket) remove(names []string) error {
	return inParallel(names, func(name string) error {
		return b.Client.Do(func(ctx context.Context) error { return b.S3.Delete(ctx, b.key(name)) })
	})
}

// makeStagingFolder gives the sink a temporary folder, and removes those that killed runs have left.
func (c *Config) makeStagingFolder() (err error) {
	others, _ := filepath.Glob(filepath.Join(os.TempDir(), stagingPattern))
	for _, c.Folder = range others {
		if c.removeOrphans() {
			_ = c.Disk.Remove(c.Folder)
		}
	}
	c.Folder, err = os.MkdirTemp("", stagingPattern)
	return err
}
