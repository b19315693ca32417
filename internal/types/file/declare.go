package file

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host/selinux"
	"bunraku/internal/resource"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/fileset"
	"bunraku/internal/types/file/source"
	"bunraku/internal/value"
)

// The values of ensure, which but for present are also kinds of file.
const (
	absent    = "absent"
	present   = "present"
	regular   = "file"
	directory = "directory"
	link      = "link"
)

// DefaultBackupSuffix ends the name of the copy that "backup => true" makes.
const DefaultBackupSuffix = ".puppet-bak"

// spec is a declaration, typed. In its lists any member will do, and the first is enforced.
type spec struct {
	path    string
	ensures []string
	targets []string

	// contents and sources exclude each other.
	contents []string
	sources  []string
	checksum checksum.Kind
	byETag   bool
	// pinned is checksum_value, or zero.
	pinned            checksum.Sum
	sourcePermissions string
	// secret covers the content, and secretSource the names of the sources too.
	secret, secretSource bool

	owners, groups []string
	modes          []mode
	// declaredLabel has "" for each part that is not declared.
	declaredLabel selinux.Label
	defaultLabel  bool

	replace, force, follow, showDiff bool
	backup, stagingDir               string
	validator                        validator

	// recurse is "", "true" or "remote".
	recurse           string
	purge, allSources bool
	walk              fileset.Options
}

func (s *spec) ensure() string {
	if len(s.ensures) == 0 {
		return ""
	}
	return s.ensures[0]
}

// bucket returns the filebucket that backup names, or "".
func (s *spec) bucket() string {
	if strings.HasPrefix(s.backup, ".") {
		return ""
	}
	return s.backup
}

func (t *fileType) readSpec(d *resource.Declaration) spec {
	s := spec{
		path:    absolutePath(d, "path"),
		targets: d.Strings("target"),
		owners:  d.Strings("owner"), groups: d.Strings("group"), modes: readModes(d),
		defaultLabel: !d.Bool("selinux_ignore_defaults"),
		replace:      d.Bool("replace"), force: d.Bool("force"), showDiff: d.Bool("show_diff"),
		follow: d.String("links") == "follow",
		backup: readBackup(d),
		validator: validator{
			command: d.String("validate_cmd"), token: d.String("validate_replacement"), secret: d.Sensitive("validate_cmd"),
		},
	}
	if d.Has("staging_location") {
		s.stagingDir = absolutePath(d, "staging_location")
	}
	if slices.Contains(s.groups, "") || d.Value("group") == value.Bool(false) {
		d.Fail("group", "Invalid group name '%s'", resource.Inspect(d.Value("group")))
	}
	if slices.Contains(s.targets, "") {
		d.Fail("target", `Invalid value "". A link needs a target.`)
	}
	for i, name := range labelParts() {
		s.declaredLabel[i] = d.String(name)
	}
	s.readContent(d, t.digest())
	s.readEnsure(d)
	s.readTree(d)
	s.check(d)
	return s
}

func absolutePath(d *resource.Declaration, name string) string {
	text := d.String(name)
	if !path.IsAbs(text) {
		d.Fail(name, "File paths must be fully qualified, not '%s'", text)
	} else if strings.Contains(text, "\x00") {
		d.Fail(name, "File paths cannot hold a NUL character")
	}
	return path.Clean(text)
}

func readModes(d *resource.Declaration) []mode {
	if !d.Has("mode") {
		return nil
	}
	var modes []mode
	for _, v := range value.Flatten(d.Value("mode")) {
		m, err := parseMode(v.String())
		if v.Kind() != value.KindString {
			d.Fail("mode", "The file mode specification must be a string, not '%s'", v.Kind())
		} else if err != nil {
			d.Fail("mode", "%w", err)
		}
		modes = append(modes, m)
	}
	return modes
}

func readBackup(d *resource.Declaration) string {
	switch text := d.String("backup"); {
	case text == "false":
		return ""
	case text == "true":
		return DefaultBackupSuffix
	case text == "" || d.Value("backup").Kind() == value.KindInt:
		d.Fail("backup", "Invalid backup type %s", resource.Inspect(d.Value("backup")))
		return ""
	default:
		return text
	}
}

func (s *spec) readContent(d *resource.Declaration, digest checksum.Kind) {
	if v := d.Value("content"); v.Kind() == value.KindString {
		s.contents = []string{v.String()}
	} else if v != value.Undef {
		for _, item := range value.Flatten(v) {
			if kind := item.Kind(); kind != value.KindString && kind != value.KindBinary {
				d.Fail("content", "expected a String or Binary, got %s", kind)
			}
		}
		s.contents = d.Strings("content")
	}
	for _, text := range d.Strings("source") {
		uri, err := source.Normalize(text)
		if err != nil {
			d.Fail("source", "%w", err)
		}
		s.sources = append(s.sources, uri)
	}
	s.secretSource = d.Sensitive("source")
	s.secret = s.secretSource || d.Sensitive("content")
	s.sourcePermissions = d.String("source_permissions")
	s.checksum = cmp.Or(checksum.Kind(d.String("checksum")), digest)
	s.byETag = s.checksum == "etag"
	if s.byETag {
		// As in OpenVox, this is the kind for whatever has no ETag, checksum_value too.
		s.checksum = checksum.MD5
	}
	if d.Has("checksum_value") {
		s.pinned = checksum.Sum{Kind: s.checksum, Value: d.String("checksum_value")}
	}
}

func (s *spec) readEnsure(d *resource.Declaration) {
	s.ensures = d.Strings("ensure")
	for i, word := range s.ensures {
		switch word {
		case absent, present, regular, directory, link:
		case "false":
			s.ensures[i] = absent
		case "":
			d.Fail("ensure", `Invalid value "". Valid values are absent, file, present, directory, link. Valid values match /./.`)
		default:
			s.ensures[i], s.targets = link, []string{word}
		}
	}
	switch {
	case len(s.ensures) > 0:
	case len(s.targets) > 0:
		s.ensures = []string{link}
	case len(s.contents) > 0:
		s.ensures = []string{regular}
	}
}

func (s *spec) readTree(d *resource.Declaration) {
	if s.recurse = d.String("recurse"); s.recurse == "false" {
		s.recurse = ""
	}
	s.purge, s.allSources = d.Bool("purge"), d.String("sourceselect") == "all"
	s.walk = fileset.Options{Depth: fileset.Unlimited, FollowLinks: s.follow, MaxFiles: readCount(d, "max_files", -1)}
	if d.Has("recurselimit") {
		s.walk.Depth = readCount(d, "recurselimit", 0)
	}
	if d.Value("ignore") != value.Bool(false) {
		s.walk.Ignore = d.Strings("ignore")
	}
}

func readCount(d *resource.Declaration, name string, least int) int {
	n, err := strconv.Atoi(d.String(name))
	if err != nil || n < least {
		d.Fail(name, "Invalid value %s. Valid values are whole numbers from %d.", resource.Inspect(d.Value(name)), least)
	}
	return n
}

func (s *spec) check(d *resource.Declaration) {
	hasContent, hasSource := len(s.contents) > 0, d.Has("source")
	switch {
	case hasContent && hasSource || len(s.targets) > 0 && (hasContent || hasSource):
		d.Invalid("You cannot specify more than one of content, source, target")
	case s.recurse == "remote" && !hasSource:
		d.Invalid("You cannot specify a remote recursion without a source")
	case s.checksum == checksum.None && hasSource:
		d.Invalid("You cannot specify source when using checksum 'none'")
	case hasContent && !s.checksum.IsDigest():
		d.Invalid("You cannot specify content when using checksum '%s'", s.checksum)
	case d.Has("checksum_value") && !s.pinned.Valid():
		d.Invalid("Checksum value '%s' is not a valid checksum type %s", s.pinned.Value, s.checksum)
	}
}

func (f *File) warnOfDeclaration() {
	s, pos := &f.spec, f.d.Resource.Pos
	if s.recurse == "" && f.d.Has("recurselimit") {
		f.ctx.Log(diag.Warning, "", "Possible error: recurselimit is set but not recurse, no recursion will happen")
	}
	if f.d.Has("checksum_value") && len(s.contents) == 0 && len(s.sources) == 0 {
		f.ctx.Log(diag.Warning, "", "Checksum value is ignored unless content or source are specified")
	}
	if s.sourcePermissions != "ignore" && !pos.IsZero() {
		f.t.warnOnce(pos, "The `source_permissions` parameter is deprecated. Explicitly set `owner`, `group`, and `mode`.")
	}
	if len(s.contents) > 0 {
		if _, stored := checksum.Parse(s.contents[0]); stored {
			f.t.warnOnce(pos, `Using a checksum in a file's "content" property is deprecated. `+
				"It stands for content in a filebucket, and is not written as it is.")
		}
	}
}
