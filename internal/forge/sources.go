package forge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/download"
	"bunraku/internal/host"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// cacheVersion names the cache's folder, so that releases with other layouts do not meet.
const cacheVersion = "sync-1"

var errOffline = errors.New("it is not in the lock file and the cache, and --offline is set")

// sources fetches modules through the cache. It is safe for concurrent use.
type sources struct {
	SyncOptions
	cache string
	forge *Client
	// web has none of the Forge's credentials.
	web *download.Client
	// mirrors holds what this run has learnt of each mirror, by its key.
	mirrors *Memo[string, *mirrorState]
	// gitEnvFor, if set, returns more environment for the git that fetches from an address.
	gitEnvFor func(address string) []string
}

func newSources(opts SyncOptions, namedForge string) (s *sources, err error) {
	s = &sources{SyncOptions: opts, cache: filepath.Join(opts.Settings.String(setting.ModuleWorkingDir), cacheVersion)}
	s.mirrors = &Memo[string, *mirrorState]{}
	if s.web, err = download.New(opts.Settings.DownloadOptions()); err != nil {
		return nil, err
	}
	conf := opts.Settings
	if !conf.IsSet(setting.ModuleRepository) && namedForge != "" && !isPuppetsForge(namedForge) {
		// The key is for the Forge that the operator named.
		if conf, err = conf.With(map[string]string{"module_repository": namedForge, "forge_authorization": ""}); err != nil {
			return nil, err
		}
	}
	s.forge, err = NewClient(conf, opts.Log)
	return s, err
}

// isPuppetsForge knows the addresses of its web site, which Puppetfiles often give.
func isPuppetsForge(address string) bool {
	name := strings.TrimRight(strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://"), "/")
	return slices.Contains([]string{"forge.puppet.com", "forge.puppetlabs.com", "forgeapi.puppet.com", "forgeapi.puppetlabs.com"}, name)
}

// withoutCredentials returns a source as the lock file and messages have it.
// The user of an SSH address is no secret, but that of a web address may be a token.
func withoutCredentials(source string) string {
	u, err := url.Parse(source)
	if err != nil && strings.Contains(source, "://") {
		return download.Redact(source)
	}
	if err != nil || u.Host == "" || u.User == nil && u.RawQuery == "" {
		return source
	}
	if u.RawQuery = ""; strings.HasPrefix(u.Scheme, "http") {
		u.User = nil
	} else if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	return u.String()
}

// conceal takes an entry's credentials out of what a program said.
func (e *Entry) conceal(text string) string {
	if e.source != "" {
		text = strings.ReplaceAll(text, e.source, withoutCredentials(e.source))
	}
	secrets := []string{e.password}
	if u, err := url.Parse(e.source); err == nil && strings.HasPrefix(u.Scheme, "http") {
		password, _ := u.User.Password()
		secrets = append(secrets, cmp.Or(password, u.User.Username()), u.RawQuery)
	}
	return value.SecretsOf(secrets...).Scrub(text)
}

// failure names the entry in an error, and leaves out its credentials.
func (e *Entry) failure(err error) error {
	return fmt.Errorf("%s, on line %d: %s", e.Name, e.Pos.Line, e.conceal(diag.Render(err)))
}

// address returns a source with a relative path made absolute.
func (s *sources) address(e *Entry) string {
	first, _, _ := strings.Cut(e.source, "/")
	if strings.Contains(first, ":") || filepath.IsAbs(e.source) {
		return e.source
	}
	return filepath.Join(s.Origin, e.source)
}

// path returns a place in the cache, which only its owner reads, as modules may be private.
func (s *sources) path(kind, name string) (string, error) {
	dir := filepath.Join(s.cache, kind)
	err := os.MkdirAll(filepath.Dir(s.cache), 0o755)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	return filepath.Join(dir, name), err
}

func (s *sources) key(e *Entry) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(withoutCredentials(s.address(e)))))[:32]
}

// reach is called before each use of the network.
func (s *sources) reach(e *Entry) error {
	if s.Offline {
		return errOffline
	}
	s.Log.Log(diag.Entry{Level: diag.Info, Message: fmt.Sprintf(
		"Fetching %s from %s", e.Name, withoutCredentials(cmp.Or(e.source, s.forge.base)))})
	return nil
}

// resolve chooses the pin's version. Afresh distrusts what the cache says of a tag.
func (s *sources) resolve(ctx context.Context, e *Entry, pin *Pin, afresh bool) (err error) {
	switch e.Kind {
	case FromGit:
		pin.Version, err = s.resolveGit(ctx, e, afresh)
	case FromSVN:
		pin.Version, err = s.resolveSVN(ctx, e)
	case FromTarball:
		if pin.Archive = strings.ToLower(e.version); pin.Archive == "" {
			pin.Archive, err = s.fetchTarball(ctx, e)
		}
		pin.Version = pin.Archive
	default:
		pin.Version, pin.Archive, err = s.fetchRelease(ctx, e, e.version)
	}
	return err
}

// unpack returns the folder, within scratch, of the files that a pin stands for.
func (s *sources) unpack(ctx context.Context, e *Entry, pin Pin, scratch string) (dir string, dropped []string, err error) {
	var archive string
	layout := atTop
	switch e.Kind {
	case FromGit:
		archive = filepath.Join(scratch, "commit.tar.gz")
		err = s.exportGit(ctx, e, pin.Version, archive)
	case FromSVN:
		archive, err = s.exportSVN(ctx, e, pin.Version, scratch)
	case FromTarball:
		layout = unwrapped
		archive, err = s.archive(ctx, e, pin)
	default:
		layout = besideMetadata
		archive, err = s.archive(ctx, e, pin)
	}
	if dir = filepath.Join(scratch, "new"); err == nil {
		err = os.Mkdir(dir, 0o755)
	}
	if err == nil {
		dir, dropped, err = unpack(ctx, archive, dir, layout)
	}
	if err == nil && e.Kind == FromForge {
		err = checkRelease(dir, e.Name, pin.Version)
	}
	return dir, dropped, err
}

// extract is unpack, and then makes the files what is to be installed.
func (s *sources) extract(ctx context.Context, e *Entry, pin Pin, scratch string) (string, error) {
	dir, dropped, err := s.unpack(ctx, e, pin, scratch)
	if err != nil {
		return "", err
	}
	for _, link := range dropped {
		if pin.KeepSpec || !isWithin(link, "spec") {
			s.Log.Log(diag.Entry{Level: diag.Warning, Message: droppedLink(link, e.Name)})
		}
	}
	if !pin.KeepSpec {
		if err := host.RemoveTree(filepath.Join(dir, "spec")); err != nil {
			return "", err
		}
	}
	return dir, s.fillPointers(ctx, e, dir)
}

// checkTree returns the sum of a module's files, which must be the pin's if that has one.
func checkTree(dir string, pin Pin) (string, error) {
	tree, err := host.DigestTree(dir, receiptName)
	if err == nil && pin.Tree != "" && tree != pin.Tree {
		err = fmt.Errorf("the files of %s have the sum %s, but the lock file has %s", pin.Version, tree, pin.Tree)
	}
	return tree, err
}

// checkRelease leaves dependencies unread, since nothing here relies on them.
func checkRelease(dir string, name Name, version string) error {
	var got struct{ Name, Version string }
	if err := readJSON(filepath.Join(dir, "metadata.json"), &got); err != nil {
		return err
	}
	if !strings.EqualFold(strings.Replace(got.Name, "/", "-", 1), name.String()) || got.Version != version {
		return fmt.Errorf("the archive of %s holds %s %s", version, got.Name, got.Version)
	}
	return nil
}

// cached returns the path of the archive with a sum, and whether it is there and whole.
func (s *sources) cached(sum string) (string, bool) {
	path := filepath.Join(s.cache, "archives", sum+".tar.gz")
	actual, err := host.DigestFile(path)
	return path, err == nil && actual == sum
}

func (s *sources) archive(ctx context.Context, e *Entry, pin Pin) (path string, err error) {
	path, whole := s.cached(pin.Archive)
	if whole {
		return path, nil
	}
	var sum string
	if e.Kind == FromTarball {
		sum, err = s.fetchTarball(ctx, e)
	} else {
		_, sum, err = s.fetchRelease(ctx, e, pin.Version)
	}
	if err == nil && sum != pin.Archive {
		err = &diag.Error{
			Message: fmt.Sprintf("the download has the SHA-256 sum %s, not %s", sum, pin.Archive),
			Hint:    "If it was rightly replaced, correct the Puppetfile's sum, or use --update=" + e.Name.Module + " for the lock file's.",
		}
	}
	return path, err
}

// store puts what save writes into the cache, and returns its sum.
func (s *sources) store(save func(path string) error) (string, error) {
	incoming, err := s.path("archives", ".incoming-"+host.NewUUID())
	if err != nil {
		return "", err
	}
	defer os.Remove(incoming)
	if err := save(incoming); err != nil {
		return "", err
	}
	sum, err := host.DigestFile(incoming)
	if err != nil {
		return "", err
	}
	return sum, os.Rename(incoming, filepath.Join(filepath.Dir(incoming), sum+".tar.gz"))
}

// fetchRelease caches a version, or the newest, and returns which it is and its sum.
func (s *sources) fetchRelease(ctx context.Context, e *Entry, version string) (exact, sum string, err error) {
	if err := s.reach(e); err != nil {
		return "", "", err
	}
	r, err := s.forge.release(ctx, e.Name, version)
	if err != nil {
		return "", "", err
	}
	if r.file.Module.DeprecatedAt != "" {
		s.Log.Log(diag.Entry{Level: diag.Warning, Message: e.Name.String() + " has been deprecated by its author!"})
	}
	sum = strings.ToLower(r.file.SHA256)
	if isHex(sum, 64) {
		if _, whole := s.cached(sum); whole {
			return r.Version.String(), sum, nil
		}
	}
	sum, err = s.store(func(path string) error { return s.forge.download(ctx, r, path) })
	return r.Version.String(), sum, err
}

func (s *sources) fetchTarball(ctx context.Context, e *Entry) (string, error) {
	address := s.address(e)
	return s.store(func(path string) error {
		if local := strings.TrimPrefix(address, "file://"); filepath.IsAbs(local) {
			file, err := os.Open(local)
			if err != nil {
				return err
			}
			defer file.Close()
			return saveArchive(path, file, io.Discard)
		}
		if err := s.reach(e); err != nil {
			return err
		}
		return s.web.Get(ctx, address, func(r *download.Response) error { return saveArchive(path, r.Body, io.Discard) })
	})
}

// tool runs git or svn, and returns its output or its complaint.
func tool(ctx context.Context, c host.Command) (string, error) {
	c.KeepUserEnv, c.Label = true, c.Args[0]
	result, err := host.Run(ctx, c)
	if err == nil && result.Status != 0 {
		err = fmt.Errorf("%s failed: %s", c.Args[0], strings.TrimSpace(result.Stderr))
	}
	return strings.TrimSpace(result.Stdout), err
}
