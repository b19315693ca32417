package apply

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"bunraku/internal/host"
)

func TestTheLockOfADeadRunIsAwaited(t *testing.T) {
	dead := exec.Command("true")
	if err := dead.Run(); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "run.lock")
	orphan, err := host.TryLock(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := orphan.WriteString(strconv.Itoa(dead.Process.Pid)); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, func() { orphan.Close() })
	unlock, err := TryLock(path)
	if err != nil {
		t.Fatal(err)
	}
	unlock()
}
