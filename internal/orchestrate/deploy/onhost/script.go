package onhost

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"bunraku/internal/host"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Script is one run of a script.
type Script struct {
	// Path is in the bundle Resources.
	Path string
	// Prefix is a program, with its arguments, that runs it.
	Prefix, Args, Env []string
	Dir               string
	// Context is the JSON object that ctx reads.
	Context []byte
}

// Text returns a value as a script is given it: a string as it is, null as nothing, and the rest as JSON.
func Text(v value.Value) string {
	if v == value.Undef {
		return ""
	}
	if text, err := json.Append(nil, v); err == nil && v.Kind() != value.KindString {
		return string(text)
	}
	return v.String()
}

func (j *job) runScript(ctx context.Context) error {
	s := j.Script
	program, err := os.Executable()
	text, readErr := os.ReadFile(filepath.Join(j.task, Resources, s.Path))
	if err := errors.Join(err, readErr); err != nil {
		return err
	}
	bin, path := filepath.Join(j.task, "bin"), filepath.Join(j.task, "script", filepath.Base(s.Path))
	wrapper := "#!/bin/sh\nexec " + host.ShellQuote(program) + " " + ContextCommand + ` "$@"` + "\n"
	err = errors.Join(
		os.Mkdir(bin, 0o700), os.WriteFile(filepath.Join(bin, "ctx"), []byte(wrapper), 0o700),
		os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, host.AsUnixScript(text), 0o700),
		os.WriteFile(filepath.Join(j.task, contextFile), s.Context, 0o600), os.WriteFile(filepath.Join(j.task, callsFile), nil, 0o600))
	if err != nil {
		return err
	}
	if len(s.Prefix) == 0 && filepath.Ext(path) == ".py" && !bytes.HasPrefix(host.AsUnixScript(text), []byte("#!")) {
		s.Prefix = []string{"python3"}
	}
	if !exists(j.home) {
		j.home = "/"
	}
	err = j.start(ctx, host.Command{
		Args: slices.Concat(s.Prefix, []string{path}, s.Args), Dir: cmp.Or(s.Dir, j.home),
		Env: append([]string{"PATH=" + bin + ":" + os.Getenv("PATH")}, s.Env...), KeepLocale: true, KeepUserEnv: true,
	}, nil)
	calls, callsErr := readCalls(j.task)
	for _, c := range calls {
		switch {
		case c.Change != nil:
			j.reply.Changes = append(j.reply.Changes, *c.Change)
		case c.Abort != "":
			err = finalError{errors.New(c.Abort)}
		case c.Retry != "":
			err = errors.New(c.Retry)
		default:
			j.reply.Returned = c.Returned
		}
	}
	return cmp.Or(err, callsErr)
}
