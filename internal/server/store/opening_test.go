package store

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"bunraku/internal/testenv"
)

func TestRootLeavesEveryFileToTheDatabasesOwner(t *testing.T) {
	testenv.Root(t)
	const owner = 4321
	path := filepath.Join(t.TempDir(), "db")
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, os.Chown(path, owner, owner))

	s, err := Open(t.Context(), path)
	must(t, err)
	defer s.Close()
	must(t, s.AddServerName(t.Context(), "written"))

	for _, suffix := range []string{"", "-wal", "-shm"} {
		var file syscall.Stat_t
		must(t, syscall.Stat(path+suffix, &file))
		if file.Uid != owner || file.Gid != owner {
			t.Errorf("db%s belongs to %d:%d", suffix, file.Uid, file.Gid)
		}
	}
}
