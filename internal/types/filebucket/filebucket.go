// Package filebucket keeps the old content of files, by checksum.
//
//	filebucket.go  the resource type, which names a bucket
//	bucket.go      a bucket on disk, in Puppet's layout
package filebucket

import (
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/value"
)

// Default is the name of the bucket that needs no declaration.
const Default = "puppet"

// Schema describes the type.
func Schema() *resource.Schema { return schema() }

var schema = sync.OnceValue(func() *resource.Schema {
	return &resource.Schema{
		Name: "filebucket", ConfiguresRun: true,
		Doc: "Names a store for the old content of files. A file whose `backup` is the bucket's name saves " +
			"its content there before it is replaced or removed. The command `filebucket` gets it back.",
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Type: "String", Doc: "The name that a file's `backup` gives."},
			{Name: "server", Type: "String", Doc: "The host of a remote bucket. It counts only if `path` is false."},
			{Name: "port", Type: "Variant[Integer, String]", Doc: "The port of a remote bucket."},
			{Name: "path", Type: "Variant[String, Boolean]", Doc: "The bucket's folder; by default, the setting " +
				"`clientbucketdir`. False asks for a remote bucket, which only the agent reaches: elsewhere a backup to it fails."},
		},
	}
})

// Store is a bucket, here or on a server.
type Store interface {
	// Backup stores the content of the file that path leads to, and returns its digest.
	Backup(path string) (string, error)
	// Copy writes the content with a digest to w, and fails if it proves damaged.
	Copy(w io.Writer, digest string) error
}

// Remote returns the bucket on a server. An empty host or port is the agent's own.
type Remote func(host, port string) Store

type bucketType struct{ remote Remote }

// New returns the type for one run.
func New(*resource.Run) resource.Type { return bucketType{} }

// NewWithServer returns the type for a run that can reach remote buckets.
func NewWithServer(remote Remote) resource.Type { return bucketType{remote} }

func (bucketType) Schema() *resource.Schema { return schema() }

func (t bucketType) Declare(_ resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := schema().Read(decl)
	b := &declared{Stateless: resource.Stateless(d.String("name"))}
	switch path := d.Value("path"); {
	case path == value.Bool(false):
		if b.remote = true; t.remote != nil {
			b.store = t.remote(d.Value("server").String(), d.Value("port").String())
		}
	case path.Kind() == value.KindArray:
		d.Fail("path", "You can only have one filebucket path")
	case path != value.Undef:
		if b.dir = path.String(); !filepath.IsAbs(b.dir) {
			d.Fail("path", "Filebucket paths must be absolute")
		}
	}
	return b, d.Err()
}

type declared struct {
	resource.Stateless
	dir    string
	remote bool
	store  Store
}

// Check fails unless a file's backup may name this bucket.
func Check(run *resource.Run, name string) error {
	_, err := find(run, name)
	return err
}

func find(run *resource.Run, name string) (*declared, error) {
	entry, _ := run.Catalog.Find(value.Ref{Type: "Filebucket", Title: name})
	if b, ok := entry.Instance.(*declared); ok {
		return b, nil
	}
	if name != Default {
		return nil, fmt.Errorf("Could not find filebucket %s specified in backup", name)
	}
	return &declared{}, nil
}

// Named returns the bucket that a file's backup names.
func Named(run *resource.Run, name string) (Store, error) {
	b, err := find(run, name)
	if err != nil {
		return nil, err
	}
	if b.store != nil {
		return b.store, nil
	}
	if b.remote {
		return nil, fmt.Errorf("the filebucket %s is remote (path => false), which is not supported outside the agent", name)
	}
	bucket := Bucket{Dir: b.dir, Digest: checksum.Kind(run.Settings.String(setting.DigestAlgorithm))}
	if b.dir == "" {
		bucket.Dir = run.Settings.String(setting.ClientBucketDir)
	}
	return bucket, nil
}
