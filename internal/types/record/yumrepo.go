package record

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// The kinds of value that a repository's option has, besides those given as a pattern.
const (
	anyText = ""
	yumFlag = `(?i)^(true|false|0|1|no|yes)$`
	digits  = `^\d+$`
)

// repoOption is a property of yumrepo, and a key of its section.
type repoOption struct {
	name, pattern, doc string
}

// repoOptions are in the order in which a new section has them.
func repoOptions() []repoOption {
	return []repoOption{
		{"descr", anyText, "The description, which the file calls `name`."},
		{"mirrorlist", anyText, "The URL of a list of mirrors."},
		{"baseurl", anyText, "The URLs of the repository, as an array or with spaces between them."},
		{"enabled", yumFlag, "Whether the repository is used."},
		{"gpgcheck", yumFlag, "Whether the signatures of packages are checked."},
		{"payload_gpgcheck", yumFlag, "Whether the signatures of packages' payloads are checked."},
		{"repo_gpgcheck", yumFlag, "Whether the signature of the metadata is checked."},
		{"gpgkey", anyText, "The URLs of the signing keys, as an array or with spaces between them."},
		{"mirrorlist_expire", digits, "The seconds for which the list of mirrors is kept."},
		{"include", anyText, "The URL of a file with more settings."},
		{"exclude", anyText, "Patterns of packages to hide."},
		{"gpgcakey", anyText, "The URL of the key that signs the signing keys."},
		{"includepkgs", anyText, "Patterns of the only packages to show."},
		{"enablegroups", yumFlag, "Whether package groups are used."},
		{"module_hotfixes", yumFlag, "Whether packages escape the filtering of modules."},
		{"failovermethod", `^(roundrobin|priority)$`, "The order in which URLs are tried: `roundrobin` or `priority`."},
		{"keepalive", yumFlag, "Whether HTTP connections are reused."},
		{"retries", digits, "How often a download is tried; 0 is for ever."},
		{"http_caching", `^(packages|all|none)$`, "What proxies may cache: `packages`, `all` or `none`."},
		{"timeout", digits, "The seconds to wait for a connection."},
		{"metadata_expire", `^(\d+[dhm]?|never)$`, "How long metadata is kept: seconds, a number with `d`, `h` or `m`, or `never`."},
		{"protect", yumFlag, "Whether other repositories may not replace these packages."},
		{"priority", `^-?\d+$`, "The rank among repositories; the lowest wins."},
		{"minrate", digits, "The bytes a second below which a download is given up."},
		{"throttle", `^\d+[kMG%]?$`, "The highest rate of download, or its share of `bandwidth`."},
		{"bandwidth", `^\d+[kMG]?$`, "The bytes a second that the network can carry."},
		{"cost", digits, "The relative cost of using the repository."},
		{"proxy", anyText, "The URL of a proxy, or `_none_`."},
		{"proxy_username", anyText, "The user for the proxy."},
		{"proxy_password", anyText, "The password for the proxy."},
		{"s3_enabled", yumFlag, "Whether the repository is in Amazon S3."},
		{"sslcacert", anyText, "The path of the authorities' certificates."},
		{"sslverify", yumFlag, "Whether the server's certificate is checked."},
		{"sslclientcert", anyText, "The path of the client's certificate."},
		{"sslclientkey", anyText, "The path of the client's key."},
		{"metalink", anyText, "The URL of a metalink file."},
		{"skip_if_unavailable", yumFlag, "Whether yum goes on when the repository cannot be reached."},
		{"assumeyes", yumFlag, "Whether questions are answered with yes."},
		{"deltarpm_percentage", digits, "The share of a package's size above which no delta is used."},
		{"deltarpm_metadata_percentage", digits, "The share of the packages' size above which no delta metadata is fetched."},
		{"username", anyText, "The user for the repository."},
		{"password", anyText, "The password for the repository."},
	}
}

// repoLists are the options whose value is a list.
func repoLists() []string { return []string{"baseurl", "gpgkey", "gpgcakey", "exclude", "includepkgs"} }

// YumrepoSchema describes the yumrepo type.
func YumrepoSchema() *resource.Schema {
	attributes := []resource.Attribute{{Name: "name", Role: resource.Namevar, Doc: "The repository's id."}, ensureAttribute()}
	for _, option := range repoOptions() {
		a := resource.Attribute{Name: option.name, Role: resource.Property, Doc: option.doc, Secret: strings.HasSuffix(option.name, "password")}
		if option.pattern != anyText {
			a.Values, a.Patterns = []string{"absent"}, []string{option.pattern}
		}
		attributes = append(attributes, a)
	}
	return &resource.Schema{
		Name: "yumrepo",
		Doc:  "Manages a repository of yum or dnf, in whichever file has it. A property that is `absent` is taken out of the file.",
		Attributes: append(attributes, providerAttribute(), resource.Attribute{
			Name: "target", Doc: "The name of the `.repo` file to keep the repository in. A new one goes to `NAME.repo` by default.",
		}),
		Providers: []resource.ProviderInfo{{Name: "inifile", Doc: "`/etc/yum.conf`, and the `.repo` files in its `reposdir`."}},
	}
}

// yumFiles finds the files of repositories.
type yumFiles struct {
	of *kind
	// etc is the folder of yum.conf.
	etc string
}

// NewYumrepo returns the yumrepo type for one run.
func NewYumrepo(run *resource.Run) resource.Type { return newYumrepo(run, "/etc") }

func newYumrepo(run *resource.Run, etc string) resource.Type {
	y := &yumFiles{etc: etc}
	y.of = newKind(run, dialect{
		schema: YumrepoSchema(), newMode: 0o644, parse: parseRepos, render: renderRepo, declare: y.declare, stores: y.all,
		lists: repoLists(), merge: mergeSections,
		comparable: func(property string, items []string) []string {
			if !slices.Contains(repoLists(), property) {
				return items
			}
			return strings.Fields(strings.ReplaceAll(strings.Join(items, " "), ",", " "))
		},
		found: func(e *entry, _ string) *catalog.Resource {
			if e.name == "main" {
				return nil
			}
			return provider.Found("Yumrepo", e.name)
		},
	})
	return y.of
}

func (y *yumFiles) conf() plainFile { return y.of.file(y.etc + "/yum.conf") }

// dirs returns those folders of repositories that exist.
func (y *yumFiles) dirs() ([]string, error) {
	t, err := y.of.load(y.conf(), false)
	if err != nil {
		return nil, err
	}
	dirs := []string{y.etc + "/yum.repos.d", y.etc + "/yum/repos.d"}
	for _, main := range t.named("main") {
		if main.fields["reposdir"] != nil {
			dirs = strings.Fields(strings.ReplaceAll(main.fields.text("reposdir", ""), ",", " "))
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool {
		_, err := os.Stat(dir)
		return os.IsNotExist(err)
	}), nil
}

func (y *yumFiles) all() ([]store, error) {
	dirs, err := y.dirs()
	stores := []store{y.conf()}
	for _, dir := range dirs {
		files, err := os.ReadDir(dir)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", dir, host.Cause(err))
		}
		for _, file := range files {
			if name := file.Name(); strings.HasSuffix(name, ".repo") && name[0] != '.' && !file.IsDir() {
				stores = append(stores, repoFile{y.of.file(filepath.Join(dir, name))})
			}
		}
	}
	return stores, err
}

// places puts the repository's own file first: its target, else the one that has it, else a new one.
func (y *yumFiles) places(r *record) ([]store, error) {
	stores, err := y.all()
	if err != nil {
		return nil, err
	}
	var holders []store
	for _, s := range stores {
		// The repository may be in a file that cannot be read, and must not be defined twice.
		t, err := y.of.load(s, false)
		if err != nil {
			return nil, err
		}
		isKnown := slices.ContainsFunc(holders, func(other store) bool { return sameFile(other.target(), s.target()) })
		if len(t.named(r.name)) > 0 && !isKnown {
			holders = append(holders, s)
		}
	}
	target := r.decl.String("target")
	if target == "absent" {
		target = ""
	}
	if target == "" && holders != nil {
		return holders, nil
	}
	dirs, err := y.dirs()
	if len(dirs) == 0 {
		return withHome(y.conf(), holders), err
	}
	dir, file := filepath.Dir(target), r.name
	if target != "" {
		file = strings.TrimSuffix(filepath.Base(target), ".repo")
	}
	if !slices.Contains(dirs, dir) {
		dir = dirs[len(dirs)-1]
	}
	return withHome(repoFile{y.of.file(filepath.Join(dir, file+".repo"))}, holders), nil
}

func withHome(home store, holders []store) []store {
	return append([]store{home}, slices.DeleteFunc(holders, func(s store) bool { return sameFile(s.target(), home.target()) })...)
}

// repoFile goes away with the last of its lines.
type repoFile struct{ plainFile }

func (f repoFile) write(old, text string) error {
	if strings.TrimSpace(text) != "" {
		return f.plainFile.write(old, text)
	}
	if err := f.backUp(old); err != nil {
		return err
	}
	return os.Remove(f.path)
}

type repo struct{ *record }

func (y *yumFiles) declare(r *record) resource.Instance {
	d := r.decl
	provider.DefaultEnsure(d)
	if strings.Contains(r.name, "/") && d.String("ensure") == "present" {
		d.Fail("name", "a repository's id cannot have a slash")
	}
	for _, option := range repoOptions() {
		if v, wanted := r.want[option.name]; wanted && v != resource.Absent {
			r.want[option.name] = y.wanted(d, option, v)
		}
	}
	r.places = func() ([]store, error) { return y.places(r) }
	return repo{r}
}

func (y *yumFiles) wanted(d *resource.Declaration, option repoOption, v value.Value) value.Value {
	items := d.Strings(option.name)
	if len(items) > 1 {
		v = value.String(strings.Join(items, " "))
	}
	text := joinContinued(v.String())
	switch option.name {
	case "proxy":
		// From release 8 on, no proxy is written as an empty value.
		major, _ := strconv.Atoi(resource.FactText(y.of.run.Facts, "os.distro.release.major"))
		if text == "_none_" && major >= 8 {
			return value.String("")
		} else if text == "_none_" {
			return v
		}
		fallthrough
	case "mirrorlist", "baseurl", "gpgkey", "include", "gpgcakey", "metalink":
		for url := range strings.FieldsSeq(text) {
			if scheme, _, _ := strings.Cut(strings.ToLower(url), ":"); !slices.Contains([]string{"file", "http", "https", "ftp"}, scheme) {
				d.Fail(option.name, "Must be a valid URL")
			}
		}
	}
	if option.pattern == yumFlag && text != "" {
		return value.String(strings.ToUpper(text[:1]) + strings.ToLower(text[1:]))
	}
	if v.Kind() == value.KindString {
		return value.String(text)
	}
	return v
}

func (r repo) Read() (resource.State, error) { return r, r.locate() }

// Compare creates a repository anew if it is in another file than its target.
func (r repo) Compare(property string) (*resource.Change, error) {
	if property == "ensure" && r.decl.String("ensure") == "present" && r.isAway() {
		return provider.EnsureChange("yumrepo", resource.Absent, provider.Present), nil
	}
	return r.record.Compare(property)
}
