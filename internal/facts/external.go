package facts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
	"bunraku/internal/value/yaml"
)

// readExternal reads every facts.d. Facter goes on without a file that it cannot
// read, and code then takes that file's facts for undefined. Here it is an error.
func readExternal(ctx context.Context, p places, warn func(string)) (*value.Hash, error) {
	facts := value.NewHash(0)
	for _, dir := range slices.Backward(p.external) {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return nil, fmt.Errorf("Could not list external facts: %w", err)
		}
		for _, entry := range entries {
			if entry.Name()[0] == '.' || entry.IsDir() || slices.Contains(p.blocked, entry.Name()) {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			found, err := p.cache.external(path, func() (*value.Hash, error) { return readExternalFile(ctx, path, warn) })
			if err != nil {
				return nil, withoutFact("Failed to handle "+path+" as external facts", entry.Name(), err)
			}
			for name, v := range found.All() {
				name := strings.ToLower(name.String())
				if v != value.Undef && !slices.Contains(p.blocked, name) {
					facts.SetField(name, plain(v))
				}
			}
		}
	}
	return facts, nil
}

// withExtra adds the file of the setting extra_facts. It was asked for by name, so it must be readable.
func withExtra(ctx context.Context, facts *value.Hash, path string, warn func(string)) (*value.Hash, error) {
	found, err := readExternalFile(ctx, path, warn)
	if err == nil && found == nil {
		err = errors.New("it is not a .txt, .yaml or .json file of facts, nor a program")
	}
	if err != nil {
		return nil, fmt.Errorf("Could not read extra_facts %s: %w", path, host.Cause(err))
	}
	for name, v := range found.All() {
		facts.SetField(strings.ToLower(name.String()), plain(v))
	}
	return facts, nil
}

func readExternalFile(ctx context.Context, path string, warn func(string)) (*value.Hash, error) {
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".txt", ".yaml", ".json":
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		source := &diag.Source{Name: path, Text: string(text)}
		if extension != ".txt" {
			return parseHash(source, extension == ".json")
		}
		if err := source.CheckLines(); err != nil {
			return nil, err
		}
		return assignments(source.Text), nil
	case ".bat", ".cmd", ".com", ".exe", ".ps1":
		return nil, nil
	}
	if !host.IsExecutable(path) {
		return nil, nil
	}
	result, err := host.Run(ctx, host.Command{Args: []string{path}, KeepUserEnv: true})
	if err != nil {
		return nil, err
	}
	if complaint := strings.TrimSpace(result.Stderr); complaint != "" {
		warn(fmt.Sprintf("Command %s completed with the following stderr message: %s", path, complaint))
	}
	if facts, err := parseHash(&diag.Source{Text: result.Stdout}, false); err == nil {
		return facts, nil
	}
	return assignments(result.Stdout), nil
}

func parseHash(source *diag.Source, isJSON bool) (*value.Hash, error) {
	parse := yaml.Reader{Symbols: true, BigInts: true, TimesAsText: true}.Parse
	if isJSON {
		parse = json.Reader{BigInt: func(digits string) value.Value { return value.String(digits) }}.Parse
	}
	document, err := parse(source)
	facts, isHash := document.(*value.Hash)
	if err == nil && !isHash && document != value.Undef {
		err = diag.Errorf(diag.Pos{Source: source}, "facts must be a hash of names and values, not %s", document.Kind())
	}
	return facts, err
}

// plain turns symbols, huge integers and undef into strings, as Puppet does in facts.
func plain(v value.Value) value.Value {
	switch v := v.(type) {
	case value.Symbol, yaml.BigInt, value.Singleton:
		return value.String(v.String())
	case value.Array:
		out := make(value.Array, len(v))
		for i, item := range v {
			out[i] = plain(item)
		}
		return out
	case *value.Hash:
		out := value.NewHash(v.Len())
		for key, item := range v.All() {
			out.Set(plain(key), plain(item))
		}
		return out
	}
	return v
}

// assignments reads lines of name=value.
func assignments(text string) *value.Hash {
	facts := value.NewHash(0)
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if name, v, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "="); name != "" && v != "" {
			facts.SetField(name, value.String(v))
		}
	}
	return facts
}

// fromEnvironment reads FACTER_name=value, in any case, with or without the underscore.
func fromEnvironment(environ []string) *value.Hash {
	facts := value.NewHash(0)
	for _, variable := range environ {
		name, v, _ := strings.Cut(variable, "=")
		name, ok := strings.CutPrefix(strings.ToLower(name), "facter")
		if name = strings.TrimPrefix(name, "_"); ok && name != "" {
			facts.SetField(name, value.String(v))
		}
	}
	return facts
}
