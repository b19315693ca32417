package file

import (
	"strings"
	"sync"

	"bunraku/internal/resource"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/value"
)

// Schema describes the type.
func Schema() *resource.Schema { return schema() }

var schema = sync.OnceValue(func() *resource.Schema {
	attributes := []resource.Attribute{{
		Name: "path", Role: resource.Namevar, Type: "String", Doc: "The file's absolute path.",
	}}
	for _, group := range [][]resource.Attribute{properties(), contentParameters(), treeParameters()} {
		attributes = append(attributes, group...)
	}
	return &resource.Schema{
		Name: "file", ChecksAnywhere: true, PassesOnAudit: true,
		Doc: "Manages a file, a folder or a symbolic link: its content, owner and mode. It comes after the nearest " +
			"managed folder above it, after the target of a link, and after its owner and group.",
		Attributes: attributes,
		Providers: []resource.ProviderInfo{
			{Name: "posix", Doc: "Unix ownership and modes.", Features: []string{"manages_symlinks"}},
			{Name: "windows", Doc: "Windows access control.", Unsupported: true},
		},
		ParseTitle: parseTitle,
	}
})

// parseTitle drops trailing slashes, so that File['/etc/'] is File['/etc'].
func parseTitle(title string) (*value.Hash, error) {
	path := strings.TrimRight(title, "/")
	if path != title && (path == "" || len(path) > 1 && strings.HasSuffix(path, ":")) {
		path += "/"
	}
	return value.NewHash(1).SetField("path", value.String(path)), nil
}

func properties() []resource.Attribute {
	const account = "Variant[String, Integer, Array[Variant[String, Integer]]]"
	property := func(name, typ, doc string) resource.Attribute {
		return resource.Attribute{Name: name, Role: resource.Property, Type: typ, Doc: doc}
	}
	readOnly := func(name, doc string) resource.Attribute {
		return resource.Attribute{Name: name, Role: resource.ReadOnly, Type: "String", Doc: doc}
	}
	label := func(name, part string) resource.Attribute {
		return property(name, "String", "The "+part+" of the SELinux label. It is ignored where SELinux is off.")
	}
	return []resource.Attribute{
		property("ensure", "String", "`file`, `directory`, `link`, `absent`, or `present`, which accepts any kind and "+
			"creates a file. Any other value is the target of a link. It follows from `content`, `source` or `target` "+
			"if it is left out; with none of them, a missing file stays missing."),
		property("content", "Variant[String, Binary]", "The file's content. A lone checksum, such as `{sha256}...`, "+
			"stands for that content in the filebucket that `backup` names."),
		property("checksum_value", "String", "The checksum that `source` has, of the kind that `checksum` names. A file "+
			"that has it is left alone without asking the source, and content that lacks it is refused."),
		property("target", "String", "Where a link leads."),
		property("owner", account, "The owner's name or number. With a list, any will do and the first is set."),
		property("group", account, "The group's name or number. With a list, any will do and the first is set."),
		property("mode", "String", "Permissions in octal (`'0644'`) or as chmod spells them (`'u=rw,go=r'`). In "+
			"octal, a folder may be searched by whoever may read it."),
		readOnly("type", "The kind of file, for `audit`."),
		label("seluser", "user"), label("selrole", "role"), label("seltype", "type"), label("selrange", "range"),
		readOnly("ctime", "When the file's content or metadata last changed, for `audit`."),
		readOnly("mtime", "When the file's content last changed, for `audit`."),
	}
}

func contentParameters() []resource.Attribute {
	return []resource.Attribute{
		{Name: "source", Type: "Variant[String, Array[String]]", RedactedByType: true, Doc: "What to copy: " +
			"`puppet:///modules/MODULE/FILE`, a local path, or a `file:`, `http:` or `https:` URL. Of a list, the first " +
			"that exists is used."},
		{Name: "source_permissions", Values: []string{"use", "use_when_creating", "ignore"}, Default: value.String("ignore"),
			Doc: "Whether the source's owner, group and mode stand in for those not declared. Deprecated."},
		{Name: "checksum", Values: append(checksum.Names(), "etag"), Doc: "How content is compared; by default, by the setting " +
			"`digest_algorithm`. The `lite` kinds read 512 bytes. With `mtime` or `ctime`, only a newer source is copied. " +
			"`etag` takes a web server's ETag for the digest that it looks like."},
		{Name: "replace", Type: "Boolean", Default: value.Bool(true),
			Doc: "False leaves an existing file's kind and content alone. Its owner and mode are still managed."},
		{Name: "force", Type: "Boolean", Default: value.Bool(false), Doc: "Allows a folder to be removed or replaced, " +
			"with all in it. One that is or holds a mount point is still refused."},
		{Name: "backup", Type: "Variant[Boolean, String]", Default: value.Bool(false), Doc: "Where old content goes: " +
			"the name of a filebucket, or a suffix that begins with a dot for a copy beside the file. True is `.puppet-bak`."},
		{Name: "links", Values: []string{"follow", "manage"}, Default: value.String("manage"),
			Doc: "Whether a link, here or in the source, stands for itself or for what it leads to."},
		{Name: "show_diff", Type: "Boolean", Default: value.Bool(true),
			Doc: "False keeps this file's differences out of the log when the setting `show_diff` is on."},
		{Name: "validate_cmd", Type: "String", RedactedByType: true, Doc: "A command that must accept new content before it " +
			"takes the file's place. `%` stands for the path of a temporary file that holds it."},
		{Name: "validate_replacement", Type: "String", Default: value.String("%"),
			Doc: "What stands for that path in `validate_cmd`."},
		{Name: "staging_location", Type: "String",
			Doc: "The folder for that temporary file, on the same file system. By default it is the file's own."},
		{Name: "selinux_ignore_defaults", Type: "Boolean", Default: value.Bool(false),
			Doc: "True does not give the file the label that the SELinux policy has for its path."},
		{Name: "provider", Type: "String", Doc: "Always `posix`."},
	}
}

func treeParameters() []resource.Attribute {
	return []resource.Attribute{
		{Name: "recurse", Values: []string{"true", "false", "remote"}, Doc: "True manages all that is in the folder and " +
			"in its source; `remote`, only what is in the source. Files that are declared themselves are left out."},
		{Name: "recurselimit", Type: "Integer[0]", Doc: "How many levels `recurse` goes down."},
		{Name: "max_files", Type: "Integer[-1]", Default: value.Int(0),
			Doc: "The most files that `recurse` may find. With 0, over 1000 draw a warning; -1 is silent."},
		{Name: "ignore", Type: "Variant[String, Array[String]]", Doc: "Shell patterns for names that `recurse` leaves out."},
		{Name: "purge", Type: "Boolean", Default: value.Bool(false), Doc: "With `recurse`, removes what is neither " +
			"declared nor in the source. Folders need `force` too, and one that holds a managed file stays. Mount points within are not entered."},
		{Name: "sourceselect", Values: []string{"first", "all"}, Default: value.String("first"),
			Doc: "Whether `recurse` copies the first source that exists, or merges all, earlier ones winning."},
	}
}
