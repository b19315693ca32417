package secrets

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/limit"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// ReadConfig returns the options in hiera-eyaml's configuration files. A later file overrides an earlier one.
func ReadConfig() (map[string]string, error) {
	home, _ := os.UserHomeDir() // Without one, its path is that of the working folder's file.
	named := os.Getenv("EYAML_CONFIG")
	options := map[string]string{}
	for _, path := range []string{"/etc/eyaml/config.yaml", filepath.Join(home, ".eyaml/config.yaml"), ".eyaml/config.yaml", named} {
		// To go on without a file that was named could encrypt for the wrong key.
		if _, err := os.Stat(path); path == "" || host.IsAbsent(err) && path != named {
			continue
		}
		source, err := ReadFile(path)
		if err != nil {
			return nil, err
		}
		parsed, err := yaml.Parse(source)
		if err != nil {
			return nil, err
		}
		hash, isHash := parsed.(*value.Hash)
		if !isHash && parsed != value.Undef {
			return nil, fmt.Errorf("%s does not hold a hash of options", path)
		}
		for key, setting := range hash.All() {
			text := setting.String()
			if strings.HasPrefix(text, "~/") {
				text = filepath.Join(home, text[1:])
			}
			options[strings.TrimPrefix(key.String(), ":")] = text
		}
	}
	return options, nil
}

// ReadFile reads a file exactly as it is.
func ReadFile(path string) (*diag.Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, host.Cause(err))
	}
	defer file.Close()
	return Read(path, file)
}

// Read reads up to the limit on the size of a file.
func Read(name string, from io.Reader) (*diag.Source, error) {
	content, err := io.ReadAll(io.LimitReader(from, int64(limit.Size.Value())+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, host.Cause(err))
	}
	if limit.Size.Passed(len(content)) {
		return nil, fmt.Errorf("%s is too large: %w", name, limit.Size)
	}
	return &diag.Source{Name: name, Text: string(content)}, nil
}
