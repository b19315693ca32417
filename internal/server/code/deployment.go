package code

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
)

// Deployment is one version of an environment, with its own caches and Ruby.
type Deployment struct {
	Site *compile.Site
	Pool *compile.Pool
	tree *tree
	// users counts the work in progress, and its slot.
	users atomic.Int32
	// spoilt is set by a panic, which may have left a cache half filled.
	spoilt atomic.Bool

	mutex    sync.Mutex
	listings map[string][]byte
}

// maxListings bounds the listings kept for a deployment. A fleet asks for a handful.
const maxListings = 32

// KeepListing remembers a reply that depends only on this version of the code.
func (d *Deployment) KeepListing(key string, reply []byte) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.listings == nil || len(d.listings) >= maxListings {
		d.listings = map[string][]byte{}
	}
	d.listings[key] = reply
}

// Listing returns a reply that was kept, or nil.
func (d *Deployment) Listing(key string) []byte {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.listings[key]
}

// use runs work, and reports whether the files changed meanwhile. A panic fails that work alone.
func (d *Deployment) use(work func(*Deployment) error, thorough bool, log diag.Logger) (changed bool, err error) {
	defer d.release()
	defer func() {
		if fault := recover(); fault != nil {
			d.spoilt.Store(true)
			err = fmt.Errorf("internal fault: %v; this is a bug in bunraku", fault)
			log.Log(diag.Entry{Level: diag.Err, Message: fmt.Sprintf("%v\n%s", err, debug.Stack())})
		}
	}()
	err = work(d)
	return d.tree.changed(thorough), err
}

func (d *Deployment) release() {
	if d.users.Add(-1) == 0 {
		d.Pool.Close()
		d.tree.close()
	}
}
