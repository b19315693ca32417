package resource

import "bunraku/internal/host"

// Watched is an Instance whose drift shows in files.
type Watched interface {
	// Watches is called after the resource's turn. The paths need not exist.
	Watches() []Watch
}

// Watch is a path at which an event may mean that a resource has drifted.
type Watch struct {
	Path string
	// Entries is for a folder, and stands for any name in it that no other resource watches.
	Entries bool
	// NotContent says that writing to the file is of no concern.
	NotContent bool
}

// CachingType is a Type that keeps what it has read for a whole run, whatever Run.Epoch says.
type CachingType interface {
	// ClearCache is called before its resources have another turn.
	ClearCache()
}

// WatchFile returns the watches for a file and, if it is a link, for what that leads to.
func WatchFile(path string) []Watch {
	watches := []Watch{{Path: path}}
	resolved, err := host.ResolveLink(path)
	if err == nil && resolved != path {
		watches = append(watches, Watch{Path: resolved})
	}
	return watches
}
