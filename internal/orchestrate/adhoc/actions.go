package adhoc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/host"
	"bunraku/internal/orchestrate/adhoc/onhost"
	"bunraku/internal/orchestrate/inventory"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/value"
)

// uniform is an action that sends every target the same.
type uniform struct {
	action, object string
	sent           onhost.Request
	files          *remote.Bundle
}

func (u *uniform) Name() (action, object string) { return u.action, u.object }

func (u *uniform) request(t *inventory.Target) (onhost.Request, *remote.Bundle, error) {
	if t.Proxy != nil {
		return onhost.Request{}, nil, failure{kindUnsupported, "A target whose transport is remote can only run tasks"}
	}
	return u.sent, u.files, nil
}

// program is a command or a script.
type program struct{ uniform }

// Command returns the action of a line for the shell. Env holds NAME=value settings.
func Command(line string, env []string) (Action, error) {
	if strings.TrimSpace(line) == "" {
		return nil, errors.New("the command is empty")
	}
	request := onhost.Request{Command: []byte(line), Env: bytesOf(env)}
	return &program{uniform{action: "command", object: line, sent: request}}, checkVariables(env)
}

// Script returns the action of a script of this machine. No shell reads its arguments.
func Script(path string, args, env []string) (Action, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the script %s: %w", path, host.Cause(err))
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("the script %s is not a file", path)
	}
	name := strings.ToValidUTF8(filepath.Base(path), "_")
	files, err := remote.Pack(map[string]string{name: path})
	request := onhost.Request{Program: &onhost.Program{Path: name, Args: bytesOf(args)}, Env: bytesOf(env)}
	return &program{uniform{action: "script", object: path, sent: request, files: files}}, errors.Join(err, checkVariables(env))
}

func checkVariables(env []string) error {
	for _, setting := range env {
		if strings.Index(setting, "=") < 1 {
			return errors.New("a variable must be written NAME=VALUE")
		}
	}
	return nil
}

func bytesOf(texts []string) [][]byte {
	all := make([][]byte, len(texts))
	for i, text := range texts {
		all[i] = []byte(text)
	}
	return all
}

func (*program) read(_ *inventory.Target, reply onhost.Reply) *value.Hash {
	result := value.NewHash(4).SetField("stdout", text(reply.Stdout)).SetField("stderr", text(reply.Stderr))
	if reply.Fault != "" {
		return result.Merge(failure{kindCommand, "The command failed: " + reply.Fault}.value())
	}
	result.SetField("exit_code", value.Int(reply.ExitCode))
	if reply.ExitCode == 0 {
		return result
	}
	message := fmt.Sprintf("The command failed with exit code %d", reply.ExitCode)
	return result.SetField("_error", failure{kindCommand, message}.withExitCode(reply.ExitCode))
}
