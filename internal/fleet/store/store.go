// Package store keeps files in a bucket, each under a name that ends in the hash of its content. So writing one twice
// changes nothing, and every read is verified.
package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/s3blob" // the scheme s3
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"
)

// layout starts every name, and changes with the meaning of any.
const layout = "memward-1/"

const (
	// patience is how long a server may be away.
	patience = 2 * time.Minute
	// Parallel is how many requests are made at once.
	Parallel = 16
	largest  = 4 << 30
)

// The faults of a read that no retry would mend.
var (
	ErrMissing = errors.New("it is not in the bucket")
	ErrDamaged = errors.New("its content does not have its hash")
)

// Store is safe for concurrent use.
type Store struct {
	bucket   *blob.Bucket
	readOnly bool
	// Read and Written count bytes, and Requests the calls that were made.
	Read, Written, Requests atomic.Int64
}

// Open takes an address such as s3://bucket, or a folder.
func Open(ctx context.Context, address string, readOnly bool) (*Store, error) {
	var bucket *blob.Bucket
	parsed, err := url.Parse(address)
	switch {
	case !strings.Contains(address, "://"):
		bucket, err = openFolder(address, readOnly)
	case err != nil:
	case parsed.Scheme == "file":
		bucket, err = openFolder(parsed.Host+parsed.Path, readOnly)
	case parsed.Scheme != "s3":
		err = fmt.Errorf("the scheme '%s' is not known", parsed.Scheme)
	default:
		// Content is verified here, and the SDK would complain of each answer that has no checksum of its own.
		if query := parsed.Query(); !query.Has("response_checksum_validation") {
			query.Set("response_checksum_validation", "when_required")
			parsed.RawQuery = query.Encode()
		}
		if bucket, err = blob.OpenBucket(ctx, parsed.String()); err == nil && strings.Trim(parsed.Path, "/") != "" {
			bucket = blob.PrefixedBucket(bucket, strings.Trim(parsed.Path, "/")+"/")
		}
	}
	if err == nil {
		soon, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		_, _, err = bucket.ListPage(soon, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: layout})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the bucket: %w\n  Give a folder, or s3://NAME with the AWS variables for keys, region and endpoint", err)
	}
	return &Store{bucket: blob.PrefixedBucket(bucket, layout), readOnly: readOnly}, nil
}

func openFolder(dir string, readOnly bool) (*blob.Bucket, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return fileblob.OpenBucket(dir, &fileblob.Options{CreateDir: !readOnly, NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
}

// Close releases the bucket.
func (s *Store) Close() { s.bucket.Close() }

// Hash is what the name of a file with some content ends in.
func Hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

const hashLength = 2 * sha256.Size

// Split parts a key into the prefix that it was put with, and its hash.
func Split(key string) (prefix, hash string) {
	at := max(0, len(key)-hashLength)
	return key[:at], key[at:]
}

// patiently outlasts a restart of the server, and gives each attempt a limit. Only in a read is a missing file an answer:
// in a folder's listing it is one that another writer has just renamed.
func (s *Store) patiently(ctx context.Context, limit time.Duration, request func(context.Context) error) error {
	for began, pause := time.Now(), 100*time.Millisecond; ; pause = min(2*pause, 3*time.Second) {
		s.Requests.Add(1)
		limited, cancel := context.WithTimeout(ctx, limit)
		err := request(limited)
		cancel()
		code := gcerrors.Code(err)
		if err == nil || errors.Is(err, ErrMissing) || code == gcerrors.PermissionDenied || code == gcerrors.InvalidArgument || time.Since(began) > patience {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// timeFor allows a slow line's time for some bytes.
func timeFor(bytes int64) time.Duration { return 30*time.Second + time.Duration(bytes>>18)*time.Second }

func (s *Store) write(ctx context.Context, name string, data []byte) error {
	if s.readOnly {
		return fmt.Errorf("cannot write %s: the bucket is read-only", name)
	}
	s.Written.Add(int64(len(data)))
	err := s.patiently(ctx, timeFor(int64(len(data))), func(ctx context.Context) error {
		return s.bucket.WriteAll(ctx, name, data, &blob.WriterOptions{ContentType: "application/octet-stream"})
	})
	if err != nil {
		return fmt.Errorf("cannot write %s to the bucket: %w", name, err)
	}
	return nil
}

func (s *Store) read(ctx context.Context, name string) (data []byte, err error) {
	err = s.patiently(ctx, timeFor(largest), func(ctx context.Context) error {
		// The size is known only once the server has answered.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		limit := time.AfterFunc(timeFor(0), cancel)
		defer limit.Stop()
		reader, err := s.bucket.NewReader(ctx, name, nil)
		if gcerrors.Code(err) == gcerrors.NotFound {
			return ErrMissing
		} else if err != nil {
			return err
		}
		defer reader.Close()
		limit.Reset(timeFor(reader.Size()))
		data, err = io.ReadAll(io.LimitReader(reader, largest))
		return err
	})
	s.Read.Add(int64(len(data)))
	return data, err
}

// Put gives the key: the prefix, and then the hash.
func (s *Store) Put(ctx context.Context, prefix string, data []byte) (key string, err error) {
	key = prefix + Hash(data)
	return key, s.write(ctx, key, data)
}

// PutOnce is Put for a file that may be large and there already. An old one is written again, lest it expire while it is needed.
func (s *Store) PutOnce(ctx context.Context, prefix string, data []byte) (key string, err error) {
	key = prefix + Hash(data)
	s.Requests.Add(1)
	limited, cancel := context.WithTimeout(ctx, timeFor(0))
	defer cancel()
	if present, err := s.bucket.Attributes(limited, key); err == nil && present.Size == int64(len(data)) && time.Since(present.ModTime) < 24*time.Hour {
		return key, nil
	}
	return key, s.write(ctx, key, data)
}

// Get removes a damaged file, so that the next Put makes it whole.
func (s *Store) Get(ctx context.Context, key string) ([]byte, error) {
	data, err := s.read(ctx, key)
	if _, hash := Split(key); err == nil && Hash(data) != hash {
		if err = ErrDamaged; !s.readOnly {
			_ = s.bucket.Delete(ctx, key) // or the next read finds the same
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", key, err)
	}
	return data, nil
}

// IsLost reports whether an error is of a file that will never be read.
func IsLost(err error) bool { return errors.Is(err, ErrMissing) || errors.Is(err, ErrDamaged) }

// GetAll reads several at once, and visits them from several goroutines. lost is told of those that will never be read.
func (s *Store) GetAll(ctx context.Context, keys []string, lost func(error), visit func(i int, data []byte) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallel)
	for i, key := range keys {
		group.Go(func() error {
			data, err := s.Get(ctx, key)
			if IsLost(err) && lost != nil {
				lost(err)
				return nil
			} else if err != nil {
				return err
			}
			return visit(i, data)
		})
	}
	return group.Wait()
}

// List gives the keys that start with a prefix, in order. A folder's unfinished files are none.
func (s *Store) List(ctx context.Context, prefix string) (keys []string, err error) {
	for token := blob.FirstPageToken; token != nil && err == nil; {
		var page []*blob.ListObject
		var next []byte
		err = s.patiently(ctx, timeFor(0), func(ctx context.Context) (err error) {
			page, next, err = s.bucket.ListPage(ctx, token, 1000, &blob.ListOptions{Prefix: prefix})
			return err
		})
		for _, object := range page {
			if _, hash := Split(object.Key); len(hash) == hashLength && strings.Trim(hash, "0123456789abcdef") == "" {
				keys = append(keys, object.Key)
			}
			s.Read.Add(int64(len(object.Key)))
		}
		if token = next; len(next) == 0 {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the bucket: %w", err)
	}
	return keys, nil
}

// Point makes a name stand for a key. It is the only thing in a bucket that changes.
func (s *Store) Point(ctx context.Context, name, key string) error {
	return s.write(ctx, name, []byte(key))
}

// Follow gives the key that a name stands for.
func (s *Store) Follow(ctx context.Context, name string) (string, error) {
	key, err := s.read(ctx, name)
	return string(key), err
}
