package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/value"
)

// configure gives a target its transport's settings. What its URI says comes first.
func (inv *Inventory) configure(t *Target, a address, settings *value.Hash) error {
	if t.Transport == Remote {
		t.Description = describeDevice(t.Name, a, settings)
		return nil
	}
	if t.Transport != SSH && t.Transport != Local {
		return nil
	}
	for key, v := range settings.All() {
		if v == value.Undef {
			continue
		}
		if err := inv.set(t, key.String(), v); err != nil {
			return fmt.Errorf("config.%s.%s %w", t.Transport, key, err)
		}
	}
	if t.Transport == Local {
		t.SSH = remote.Target{Address: remote.Localhost}
		return nil
	}
	t.SSH = a.Or(t.SSH)
	t.SSH.Login.SudoPassword = cmp.Or(t.SSH.Login.SudoPassword, t.SSH.Password)
	if t.SSH.Address == "" {
		return errors.New("it needs a uri, or config.ssh.host")
	}
	return t.SSH.Check()
}

// set takes one setting. Its error follows the setting's name.
func (inv *Inventory) set(t *Target, key string, v value.Value) (err error) {
	switch key {
	case "host":
		t.SSH.Address, err = scalar(v)
	case "user":
		t.SSH.User, err = scalar(v)
	case "password":
		t.SSH.Password, err = scalar(v)
	case "proxyjump":
		t.SSH.Jump, err = scalar(v)
	case "run-as":
		t.RunAs, err = scalar(v)
	case "sudo-password":
		t.SSH.Login.SudoPassword, err = scalar(v)
	case "tmpdir":
		t.TempDir, err = scalar(v)
	case "port":
		t.SSH.Port, err = wholeNumber(v)
	case "connect-timeout":
		var seconds int
		seconds, err = wholeNumber(v)
		t.SSH.Login.Timeout = time.Duration(seconds) * time.Second
	case "host-key-check":
		t.SSH.Login.AnyHostKey = v == value.Bool(false)
		if v.Kind() != value.KindBool {
			err = errors.New("must be true or false")
		}
	case "private-key":
		err = inv.setKey(&t.SSH, v)
	case "interpreters":
		t.Interpreters, err = interpreters(v)
	case "run-as-command", "ssh-command", "copy-command":
		// To go on without one of these would be to run as another user, or on another host.
		err = errors.New("is not supported")
	case "sudo-executable":
		if filepath.Base(v.String()) != "sudo" {
			err = errors.New("is not supported")
		}
	case "batch-mode", "bundled-ruby", "disconnect-timeout", "extensions", "native-ssh", "script-dir":
		// These tune parts of Bolt that we do not have.
	default:
		inv.warn(fmt.Sprintf("%s: config.%s.%s has no effect", inv.file, t.Transport, key))
	}
	return err
}

func scalar(v value.Value) (string, error) {
	if v.Kind() != value.KindString {
		// YAML has changed a password such as 0123 or yes, so its text cannot be used.
		return "", fmt.Errorf("must be a string, not %s: put it in quotes", v.Kind())
	}
	return v.String(), nil
}

func wholeNumber(v value.Value) (int, error) {
	number, err := strconv.ParseUint(v.String(), 10, 31)
	if err != nil {
		return 0, errors.New("must be a whole number")
	}
	return int(number), nil
}

func (inv *Inventory) setKey(t *remote.Target, v value.Value) (err error) {
	inline, isMapping := v.(*value.Hash)
	if isMapping {
		t.Login.KeyData, err = scalar(field(inline, "key-data"))
		return err
	}
	t.Key, err = scalar(v)
	if !filepath.IsAbs(t.Key) && !strings.HasPrefix(t.Key, "~") {
		t.Key = filepath.Join(inv.options.Dir, t.Key)
	}
	return err
}

func interpreters(v value.Value) (map[string][]string, error) {
	mapping, isMapping := v.(*value.Hash)
	if !isMapping {
		return nil, errors.New("must map extensions to programs")
	}
	programs := map[string][]string{}
	for key, words := range mapping.All() {
		extension := "." + strings.TrimPrefix(key.String(), ".")
		for _, word := range value.Flatten(words) {
			programs[extension] = append(programs[extension], word.String())
		}
	}
	return programs, nil
}

// describeDevice returns what a remote task is given as _target.
func describeDevice(name string, a address, settings *value.Hash) *value.Hash {
	description := settings.Clone().SetField("name", value.String(name))
	if a.scheme == Remote {
		a.scheme = ""
	}
	for _, part := range [][2]string{{"uri", withoutPassword(a.uri)}, {"protocol", a.scheme}, {"user", a.User}, {"password", a.Password}, {"host", a.Address}} {
		if part[1] != "" {
			description.SetField(part[0], value.String(part[1]))
		}
	}
	if a.Port != 0 {
		description.SetField("port", value.Int(a.Port))
	}
	return description
}
