package environments

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	lib "go.yaml.in/yaml/v4"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// maxConfigSize bounds an r10k.yaml.
const maxConfigSize = 1 << 20

// ErrNoSources is the error of a file that serves only "r10k puppetfile install".
var ErrNoSources = errors.New("the file has no sources")

// Config is an r10k.yaml.
type Config struct {
	Sources  map[string]*source `yaml:"sources"`
	CacheDir string             `yaml:"cachedir"`
	PoolSize int                `yaml:"pool_size"`
	Postrun  []string           `yaml:"postrun"`
	Proxy    string             `yaml:"proxy"`
	Deploy   deployConfig       `yaml:"deploy"`
	Forge    forgeConfig        `yaml:"forge"`
	Git      gitConfig          `yaml:"git"`
	Others   otherKeys          `yaml:",inline"`

	// Warnings lists the keys that have no effect.
	Warnings []error `yaml:"-"`
	path     string
}

// otherKeys holds the keys of a section that have no field.
type otherKeys map[string]lib.Node

// source is a control repository, and how its branches are named.
type source struct {
	Type                 string    `yaml:"type"`
	Remote               string    `yaml:"remote"`
	BaseDir              string    `yaml:"basedir"`
	Prefix               lib.Node  `yaml:"prefix"`
	StripComponent       lib.Node  `yaml:"strip_component"`
	InvalidBranches      string    `yaml:"invalid_branches"`
	IgnoreBranchPrefixes []string  `yaml:"ignore_branch_prefixes"`
	FilterCommand        string    `yaml:"filter_command"`
	PuppetfileName       string    `yaml:"puppetfile_name"`
	Others               otherKeys `yaml:",inline"`

	name string
}

type deployConfig struct {
	WriteLock      lib.Node  `yaml:"write_lock"`
	PurgeLevels    *words    `yaml:"purge_levels"`
	PurgeAllowlist []string  `yaml:"purge_allowlist"`
	PurgeWhitelist []string  `yaml:"purge_whitelist"`
	ExcludeSpec    bool      `yaml:"exclude_spec"`
	GenerateTypes  lib.Node  `yaml:"generate_types"`
	PuppetPath     string    `yaml:"puppet_path"`
	PuppetConf     string    `yaml:"puppet_conf"`
	Others         otherKeys `yaml:",inline"`
}

type forgeConfig struct {
	BaseURL                 string    `yaml:"baseurl"`
	AuthorizationToken      string    `yaml:"authorization_token"`
	AllowPuppetfileOverride bool      `yaml:"allow_puppetfile_override"`
	Proxy                   string    `yaml:"proxy"`
	Others                  otherKeys `yaml:",inline"`
}

// words is one word or a list, each of which may be written as a Ruby symbol.
type words []string

func (w *words) UnmarshalYAML(node *lib.Node) error {
	list := []string{node.Value}
	if node.Kind != lib.ScalarNode {
		if err := node.Decode(&list); err != nil {
			return err
		}
	}
	for _, word := range list {
		*w = append(*w, strings.TrimPrefix(word, ":"))
	}
	return nil
}

// The levels of purging.
const (
	purgeDeployment  = "deployment"
	purgeEnvironment = "environment"
	purgePuppetfile  = "puppetfile"
)

func (c *Config) purges(level string) bool { return slices.Contains(*c.Deploy.PurgeLevels, level) }

// textOrSwitch reads a key that is either text or a Boolean. Text counts as on.
func textOrSwitch(node lib.Node) (text string, on bool) {
	if node.Alias != nil {
		node = *node.Alias
	}
	if node.Style == 0 {
		switch yaml.Resolve(node.Value) {
		case value.Bool(true):
			return "", true
		case value.Bool(false), value.Undef:
			return "", false
		}
	}
	return node.Value, node.Value != ""
}

// ReadConfig reads an r10k.yaml. Given "", it looks where r10k does.
func ReadConfig(path string) (*Config, error) {
	if path == "" {
		places := []string{"r10k.yaml", "/etc/puppetlabs/r10k/r10k.yaml", "/etc/r10k.yaml"}
		found := slices.IndexFunc(places, exists)
		if found < 0 {
			return nil, &diag.Error{Message: "there is no " + strings.Join(places, ", nor "), Hint: "Name the file with --r10k-config."}
		}
		path = places[found]
	}
	text, err := host.ReadText(path, maxConfigSize)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, host.Cause(err))
	}
	if len(text) > maxConfigSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxConfigSize>>20)
	}
	return parseConfig(path, text)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func parseConfig(path, text string) (*Config, error) {
	c := &Config{path: path}
	documents, err := yaml.Documents(&diag.Source{Name: path, Text: text})
	if located, isLocated := errors.AsType[*diag.Error](err); isLocated {
		// Without its text, the position does not quote a line with a token.
		located.Pos = diag.At(path, int(located.Pos.Line))
	}
	if err != nil {
		return nil, err
	}
	if len(documents) > 0 {
		symbolsToText(documents[0])
		err = documents[0].Decode(c)
	}
	if err == nil {
		err = c.complete()
	}
	if err != nil {
		return nil, diag.Errorf(diag.At(path, 0), "%w", err)
	}
	return c, nil
}

// symbolsToText lets a key be written as ":sources:", as older files have it.
func symbolsToText(node *lib.Node) {
	for i, child := range node.Content {
		if node.Kind == lib.MappingNode && i%2 == 0 {
			child.Value = strings.TrimPrefix(child.Value, ":")
		}
		symbolsToText(child)
	}
}

// complete checks the values, and fills in the defaults.
func (c *Config) complete() error {
	if len(c.Sources) == 0 {
		return ErrNoSources
	}
	for _, name := range slices.Sorted(maps.Keys(c.Sources)) {
		if err := c.completeSource(name); err != nil {
			return fmt.Errorf("the source %s %w", name, err)
		}
	}
	if c.PoolSize < 0 {
		return errors.New("pool_size must be at least 1")
	}
	deploy := &c.Deploy
	if deploy.PurgeLevels == nil {
		deploy.PurgeLevels = &words{purgeDeployment, purgePuppetfile}
	}
	for _, level := range *deploy.PurgeLevels {
		if !slices.Contains([]string{purgeDeployment, purgeEnvironment, purgePuppetfile}, level) {
			return fmt.Errorf("the purge level %q is none of deployment, environment and puppetfile", level)
		}
	}
	deploy.PurgeAllowlist = append(deploy.PurgeAllowlist, deploy.PurgeWhitelist...)
	for _, pattern := range deploy.PurgeAllowlist {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("the pattern %q of purge_allowlist is malformed", pattern)
		}
	}
	// These two say how r10k logs, and what its first releases purged.
	delete(c.Others, "logging")
	delete(c.Others, "purgedirs")
	c.warnOf(c.Others, "sources cachedir pool_size postrun proxy deploy forge git")
	c.warnOf(deploy.Others, "write_lock purge_levels purge_allowlist exclude_spec generate_types puppet_path puppet_conf")
	c.warnOf(c.Forge.Others, "baseurl authorization_token allow_puppetfile_override proxy")
	return c.completeGit()
}

func (c *Config) completeSource(name string) (err error) {
	s := c.Sources[name]
	switch {
	case s != nil && s.Type != "" && strings.TrimPrefix(s.Type, ":") != "git":
		return fmt.Errorf("has the type %s, and only git is supported", s.Type)
	case s == nil || s.Remote == "" || s.BaseDir == "":
		return errors.New("needs a remote and a basedir")
	case !slices.Contains([]string{"", "correct_and_warn", "correct", "error"}, s.InvalidBranches):
		return fmt.Errorf("has invalid_branches %q, which is none of correct_and_warn, correct and error", s.InvalidBranches)
	case s.PuppetfileName != "" && !filepath.IsLocal(s.PuppetfileName):
		return errors.New("has a puppetfile_name outside the repository")
	case strings.Contains(s.PuppetfileName, "/"):
		return errors.New("has a puppetfile_name in a folder, which is not supported")
	}
	s.name = name
	if s.BaseDir, err = filepath.Abs(s.BaseDir); err != nil {
		return err
	}
	if first, _, _ := strings.Cut(s.Remote, "/"); !strings.Contains(first, ":") {
		s.Remote, err = filepath.Abs(s.Remote)
	}
	c.warnOf(s.Others, "type remote basedir prefix strip_component invalid_branches ignore_branch_prefixes filter_command puppetfile_name")
	return err
}

func (c *Config) warnOf(others otherKeys, known string) {
	for _, key := range slices.Sorted(maps.Keys(others)) {
		warning := diag.Errorf(diag.At(c.path, others[key].Line), "Ignoring the unknown key %q", key)
		c.Warnings = append(c.Warnings, warning.Suggest(key, strings.Fields(known)))
	}
}
