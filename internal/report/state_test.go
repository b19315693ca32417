package report

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/value"
)

// stateVersion1 must open in every later release.
const stateVersion1 = `{
  "version": 1,
  "salt": "SALT",
  "resources": {
    "File[/a` + "\xff" + `]": {
      "checked": 1700000100,
      "synced": 1700000000,
      "audited": {
        "mode": "0644"
      }
    },
    "Service[b]": {
      "refresh_owed": true
    }
  }
}
`

func open(t *testing.T, content string) (state *State, path string, logged int, err error) {
	path = filepath.Join(t.TempDir(), "state.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	state, err = OpenState(path, diag.LoggerFunc(func(diag.Entry) { logged++ }))
	return state, path, logged, err
}

func TestVersion1OpensAndIsSavedUnchanged(t *testing.T) {
	state, _, _, err := open(t, stateVersion1)
	if err != nil {
		t.Fatal(err)
	}
	if content, err := state.Encode(); err != nil || string(content) != stateVersion1 {
		t.Errorf("%v:\n%s", err, content)
	}
	state.Prune(time.Unix(1700000101, 0))
	if state.Find("File[/a\xff]") != nil || !state.Find("Service[b]").RefreshOwed {
		t.Error("pruning must forget old resources, but no owed refresh")
	}
}

func TestADamagedStateIsSetAside(t *testing.T) {
	for _, content := range []string{"", stateVersion1[:60], "[]", `{"version": 1, "resources": {"a": 1}}`} {
		state, path, logged, err := open(t, content)
		kept, _ := os.ReadFile(path + ".bad")
		if err != nil || state == nil || logged != 1 || string(kept) != content {
			t.Errorf("%q: error %v, %d log entries, kept %q", content, err, logged, kept)
		}
	}
}

func TestAStateThatCannotBeUnderstoodIsNotTakenForEmpty(t *testing.T) {
	_, path, _, err := open(t, `{"version": 2}`)
	if _, missing := os.Stat(path); err == nil || missing != nil {
		t.Errorf("a later version: error %v, file %v", err, missing)
	}
	if _, err := OpenState(t.TempDir(), nil); err == nil {
		t.Error("an unreadable file gave no error")
	}
}

func TestSealsTellOnlyWhetherASecretChanged(t *testing.T) {
	one, other, secret := NewState(), NewState(), value.String("a")
	sealed := one.Seal(secret)
	if !IsSealed(sealed) || IsSealed(secret) || !value.Equal(sealed, one.Seal(secret)) ||
		value.Equal(sealed, one.Seal(value.String("b"))) || value.Equal(sealed, other.Seal(secret)) {
		t.Errorf("seal %v", sealed)
	}
}

func FuzzState(f *testing.F) {
	f.Add(stateVersion1)
	f.Fuzz(func(t *testing.T, content string) {
		state, err := decodeState(content)
		if err != nil {
			return
		}
		if encoded, err := state.Encode(); err == nil {
			if _, err := decodeState(string(encoded)); err != nil {
				t.Errorf("what was saved does not open: %v", err)
			}
		}
	})
}

func TestOwedRefreshesOutliveAKill(t *testing.T) {
	state, path, _, err := open(t, stateVersion1)
	if err != nil {
		t.Fatal(err)
	}
	for label, owed := range map[string]bool{"Exec[a\nb]": true, "Service[b]": false} {
		state.SetOwed(label, owed)
		if err := state.SaveOwed(path); err != nil {
			t.Fatal(err)
		}
	}
	journal, _ := os.ReadFile(path + ".owed")
	if err := os.WriteFile(path+".owed", append(journal, `+"Exec[cut`...), 0o600); err != nil {
		t.Fatal(err)
	}
	state, err = OpenState(path, nil)
	if err != nil || !state.Record("Exec[a\nb]").RefreshOwed || state.Record("Service[b]").RefreshOwed || len(state.records) != 3 {
		t.Errorf("got %v, %v", state, err)
	}
	const version1 = "bunraku owed refreshes 1\n+\"Exec[x]\"\n\n-\"Service[b]\"\n"
	if err := os.WriteFile(path+".owed", []byte(version1), 0o600); err != nil {
		t.Fatal(err)
	}
	if state, err = OpenState(path, nil); err != nil || !state.Record("Exec[x]").RefreshOwed || state.Record("Service[b]").RefreshOwed {
		t.Errorf("version 1 gave %v, %v", state, err)
	}
	if err := os.WriteFile(path+".owed", []byte("bunraku owed refreshes 2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := OpenState(path, nil); err == nil {
		t.Error("a later version was read")
	}
}
