package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"bunraku/internal/apply"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/undo"
)

var errDisabled = errors.New("administratively disabled")

const noReason = "reason not specified"

// disabledFile is in Puppet's format.
type disabledFile struct {
	Message string `json:"disabled_message"`
}

// Disable makes the agent skip its runs, and give a reason, until Enable.
func Disable(s *settings.Settings, reason string) error {
	content, err := json.Marshal(disabledFile{cmp.Or(reason, noReason)})
	if err != nil {
		return err
	}
	return apply.SaveFile(s.String(setting.AgentDisabledLockfile), content, 0o644)
}

// DisableForUndo keeps an agent or a watcher, if the node has one, from redoing what an undo takes back.
// An earlier reason is kept.
func DisableForUndo(s *settings.Settings, run *undo.Run, log diag.Logger) error {
	exists := func(file setting.TextKey) bool {
		_, err := os.Stat(s.String(file))
		return err == nil
	}
	if !run.Synced && !run.Watched && !exists(setting.HostCert) && !exists(setting.PIDFile) || exists(setting.AgentDisabledLockfile) {
		return nil
	}
	if err := Disable(s, fmt.Sprintf("run %d was undone; mend the code first", run.ID)); err != nil {
		// An empty file disables it too, and needs no room on a full disk.
		if os.WriteFile(s.String(setting.AgentDisabledLockfile), nil, 0o644) != nil {
			return fmt.Errorf("Could not disable the agent, which would redo the run: %w", err)
		}
	}
	log.Log(diag.Entry{Level: diag.Notice, Message: "Disabled the agent, so that it does not redo the run. 'bunraku agent --enable' enables it."})
	return nil
}

// Enable undoes Disable. It leaves an installed Puppet's lock, since removing that would start Puppet's runs too.
func Enable(s *settings.Settings) error {
	if err := os.Remove(s.String(setting.AgentDisabledLockfile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := checkPuppetEnabled(s.InstalledPuppetPaths(setting.AgentDisabledLockfile)); err != nil {
		return fmt.Errorf("The agent stays disabled, because Puppet's is. %w", err)
	}
	return nil
}

// CheckEnabled fails while the agent is disabled. It also obeys 'puppet agent --disable': whoever ran that wants the node left alone.
func CheckEnabled(s *settings.Settings) error {
	program := "bunraku"
	if s.AsPuppet() {
		program = "puppet"
	}
	if err := checkAbsent(s.String(setting.AgentDisabledLockfile), "Use '"+program+" agent --enable' to re-enable."); err != nil {
		return err
	}
	return checkPuppetEnabled(s.InstalledPuppetPaths(setting.AgentDisabledLockfile))
}

func checkPuppetEnabled(paths []string) error {
	for _, path := range paths {
		if err := checkAbsent(path, "Use 'puppet agent --enable', or remove "+path+", to re-enable."); err != nil {
			return err
		}
	}
	return nil
}

func checkAbsent(path, remedy string) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var disabled disabledFile
	_ = json.Unmarshal(text, &disabled) // A file made with touch disables the agent too.
	return fmt.Errorf("Skipping run of Puppet configuration client; %w (Reason: '%s');\n%s", errDisabled, cmp.Or(disabled.Message, noReason), remedy)
}
