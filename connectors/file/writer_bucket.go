package file

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors/file/parts"
	"github.com/streamsql/streamsql/connectors/store/s3"
	"github.com/streamsql/streamsql/engine"
)

// openBucket is open for a path in S3. Its listing also finds a wrong bucket or key before any row is computed.
func (t *table) openBucket(c parts.Config, written *sync.Map) (engine.Sink, error) {
	bucket, client, key := t.at.Bucket()
	c.Bucket = &parts.Bucket{S3: bucket, Client: client, Prefix: strings.TrimPrefix(strings.TrimSuffix(key, "/")+"/", "/")}
	hasObjects := false
	if err := client.Do(func(ctx context.Context) error {
		below, err := bucket.List(ctx, s3.Query{Prefix: c.Bucket.Prefix, Limit: 1})
		hasObjects = len(below) > 0
		return err
	}); err != nil && !errors.Is(err, fs.ErrPermission) { // credentials may allow writing alone
		return nil, t.at.Failed("write", err)
	}
	if hasObjects || c.Partitioning != nil || path.Ext(key) == "" {
		return openParts(c)
	} else if t.rolls() {
		return nil, t.errCannotRoll()
	}
	c.Bucket.Prefix, c.File = path.Split(key)
	return t.openFile(c, t.at.Abs, written)
}
