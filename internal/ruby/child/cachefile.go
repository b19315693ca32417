package child

import (
	"encoding/json"
	"os"
	"path/filepath"

	"bunraku/internal/diag"
	"bunraku/internal/host"
)

// cached is what a file of a cache may hold.
type cached interface{ cacheEntry | transformsEntry }

// readCache returns an empty entry in place of one that is missing or damaged.
func readCache[T cached](path string) *T {
	text, err := host.ReadPrivate(path)
	entry := new(T)
	if err != nil || json.Unmarshal(text, entry) != nil {
		return new(T)
	}
	return entry
}

// writeCache only logs a failure, since a cache is for speed alone.
func writeCache[T cached](log diag.Logger, path, what string, entry T) {
	text, err := json.Marshal(entry)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o750)
	}
	if err == nil {
		err = host.WriteFile(path, text, host.WriteOptions{Mode: new(uint32(0o640)), UID: new(os.Geteuid())})
	}
	if err != nil {
		log.Log(diag.Entry{Level: diag.Debug, Message: "Could not cache " + what + ": " + err.Error()})
	}
}
