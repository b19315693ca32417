package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/forge"
	"bunraku/internal/host"
	"bunraku/internal/lang/loader"
	"bunraku/internal/review"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
	"bunraku/internal/value/yaml"
)

// The sections of .fixtures.yml.
const (
	symlinks     = "symlinks"
	repositories = "repositories"
	forgeModules = "forge_modules"
)

// fixture is one entry of .fixtures.yml.
type fixture struct {
	section, name string
	// source is a path, a repository's URL or a Forge module's name.
	source, version, subdir string
	// dir is absolute.
	dir string
	// unsupported is an option that cannot be honoured if the fixture has to be fetched, or "".
	unsupported string
}

// PrepareFixtures links the project's module into spec/fixtures/modules, with what else its
// .fixtures.yml lists. A module that is there already stays as it is. Unless fetch is set it only makes links.
func PrepareFixtures(ctx context.Context, opts Options, fetch bool) error {
	all, err := readFixtures(opts.Dir, opts.Settings.Release().Version)
	if err != nil {
		return err
	}
	var missing []fixture
	for _, f := range all {
		if f.section == symlinks {
			err = f.link(opts.Dir)
		} else if fetch && !isDir(f.dir) {
			missing = append(missing, f)
		}
		if err != nil {
			return fmt.Errorf("cannot link the fixture %s: %w", f.name, err)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if err := fetchFixtures(ctx, opts, missing); err != nil {
		return &diag.Error{Message: "cannot fetch the fixtures: " + err.Error(), Hint: "With --no-fetch the specs run on the modules that are in " + fixtureModules + "."}
	}
	return nil
}

func fixturesFile(project string) string {
	if named := os.Getenv("FIXTURES_YML"); named != "" {
		return within(project, named)
	}
	for _, name := range []string{".fixtures.yml", ".fixtures.yaml"} {
		if _, err := os.Lstat(filepath.Join(project, name)); err == nil {
			return filepath.Join(project, name)
		}
	}
	return ""
}

func within(project, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(project, path)
}

func readFixtures(project, puppetVersion string) ([]fixture, error) {
	var all []fixture
	path := fixturesFile(project)
	if path != "" {
		source, err := loader.ReadSource(path)
		if err != nil {
			return nil, err
		}
		if all, err = parseFixtures(source, project, puppetVersion); err != nil {
			return nil, diag.Locate(err, diag.At(path, 0))
		}
	}
	_, lacksMetadata := os.Stat(filepath.Join(project, "metadata.json"))
	own := fixture{section: symlinks, name: review.ModuleName(project), source: project}
	own.dir = filepath.Join(project, fixtureModules, own.name)
	isListed := slices.ContainsFunc(all, func(f fixture) bool { return f.dir == own.dir })
	if !isListed && (lacksMetadata == nil || path != "") {
		all = append(all, own)
	}
	return all, nil
}

func parseFixtures(source *diag.Source, project, puppetVersion string) ([]fixture, error) {
	document, err := yaml.Parse(source)
	if err != nil {
		return nil, err
	}
	if _, found := hashOf(document).Field("fixtures"); !found && value.Truthy(document) {
		return nil, errors.New("there is no key 'fixtures' at the top of the file")
	}
	var all []fixture
	for _, section := range []string{repositories, forgeModules, symlinks} {
		defaults := hashAt(hashAt(document, "defaults"), section)
		for name, entry := range hashAt(hashAt(document, "fixtures"), section).All() {
			options := hashOf(entry)
			if options == nil {
				options = value.NewHash(1).SetField("repo", entry)
			}
			options = defaults.Merge(options)
			wanted, err := suitsVersion(textAt(options, "puppet_version"), puppetVersion)
			if err != nil {
				return nil, fmt.Errorf("the fixture %s: %w", name, err)
			}
			if wanted && entry != value.Undef {
				all = append(all, newFixture(section, name.String(), options, project))
			}
		}
	}
	return all, nil
}

func textAt(options *value.Hash, key string) string {
	v, _ := options.Field(key)
	return v.String()
}

func suitsVersion(requirement, version string) (bool, error) {
	if requirement == "" {
		return true, nil
	}
	allowed, err := datatype.ParseSemVerRange(requirement)
	if err != nil {
		return false, err
	}
	parsed, err := datatype.ParseSemVer(version)
	return err == nil && allowed.Includes(parsed), err
}

func newFixture(section, name string, options *value.Hash, project string) fixture {
	expanded := func(key string) string { return strings.ReplaceAll(textAt(options, key), "#{source_dir}", project) }
	f := fixture{
		section: section, name: name, source: expanded("repo"), subdir: textAt(options, "subdir"),
		version: cmp.Or(textAt(options, "ref"), textAt(options, "tag"), textAt(options, "branch")),
		dir:     filepath.Join(within(project, cmp.Or(expanded("target"), fixtureModules)), name),
	}
	switch scm, flags := textAt(options, "scm"), textAt(options, "flags"); {
	case scm != "" && scm != "git":
		f.unsupported = "the scm " + scm
	case section == forgeModules && strings.Contains(flags, "module_repository"):
		f.unsupported = "a flag for its Forge, which the setting module_repository replaces"
	case f.subdir != "" && !filepath.IsLocal(f.subdir):
		f.unsupported = "a subdir outside its repository"
	}
	return f
}

// link replaces only a link that leads nowhere, as one does once the project has moved, or elsewhere.
func (f fixture) link(project string) error {
	if strings.Contains(f.source, "#{") {
		return errors.New("its path has Ruby code other than #{source_dir}")
	}
	target := within(project, f.source)
	present, err := os.Readlink(f.dir)
	if present == target || err != nil && isDir(f.dir) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.dir), 0o755); err != nil {
		return err
	}
	return host.Symlink(target, f.dir)
}

// fetchFixtures installs modules aside, as a Puppetfile's, and moves each into place when all have come.
func fetchFixtures(ctx context.Context, opts Options, missing []fixture) error {
	parent := filepath.Join(opts.Dir, filepath.Dir(fixtureModules))
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(parent, ".fetching-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	var text strings.Builder
	var names []string
	for _, f := range missing {
		if f.unsupported != "" {
			return fmt.Errorf("%s has %s; put the module in %s yourself", f.name, f.unsupported, f.dir)
		}
		text.WriteString(f.puppetfileLine())
		names = append(names, f.name)
	}
	opts.Log.Log(diag.Entry{Level: diag.Notice, Message: "Fetching the fixtures " + review.List(names, 10)})
	if err := os.WriteFile(filepath.Join(staging, "Puppetfile"), []byte(text.String()), 0o600); err != nil {
		return err
	}
	file, err := forge.ReadPuppetfile(ctx, staging)
	if err != nil {
		return err
	}
	if _, err := forge.Sync(ctx, file, forge.SyncOptions{Settings: opts.Settings, Log: opts.Log, Origin: opts.Dir}); err != nil {
		return err
	}
	for i, f := range missing {
		if err := os.MkdirAll(filepath.Dir(f.dir), 0o755); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(file.Modules[i].Dir, f.subdir), f.dir); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

// puppetfileLine keeps the module's own folder spec, whose helpers other modules' specs load.
func (f fixture) puppetfileLine() string {
	quoted := func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'" }
	line, versionKey := "mod "+quoted(f.source), "version"
	if f.section == repositories {
		line, versionKey = "mod "+quoted(strings.ReplaceAll(f.name, "-", "_"))+", git: "+quoted(f.source), "ref"
	}
	if f.version != "" {
		line += ", " + versionKey + ": " + quoted(f.version)
	}
	return line + ", exclude_spec: false\n"
}
