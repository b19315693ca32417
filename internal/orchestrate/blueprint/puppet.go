package blueprint

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/forge"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
)

const (
	sharedKeys     = "environment facts tags add_operation_tag operations_tags version repos"
	agentKeys      = "server node_name_prefix node_name_suffix node_name_value certname"
	standaloneKeys = "execute manifest modules download"

	lowerOrDigit = "abcdefghijklmnopqrstuvwxyz0123456789"
)

// PuppetConfig is a node's puppet_config. What is still a pending call in the
// node's properties is left out of it.
type PuppetConfig struct {
	// Agent is set by the key server. Otherwise the node is standalone.
	Agent                                         bool
	Server, Certname                              string
	NodeNamePrefix, NodeNameSuffix, NodeNameValue string

	// Version is empty for "latest".
	Environment, Version string
	Facts                []Field
	Tags                 []string
	AddOperationTag      bool
	// OperationTags is keyed by the last part of an operation's name.
	OperationTags map[string][]string

	Execute, Manifest PerOperation
	Modules           []forge.Name
	// Downloads are URLs, and paths in the blueprint's folder.
	Downloads []string
}

// PerOperation is a text for every operation, or one for each of some.
type PerOperation struct {
	Every string
	Each  map[string]string
}

// For returns the text for the last part of an operation's name, or "".
func (p PerOperation) For(operation string) string { return p.Every + p.Each[operation] }

// Runs reports whether an operation, named by its last part, runs Puppet.
func (c *PuppetConfig) Runs(operation string) bool {
	if c.Agent {
		return !c.Unlisted(operation) || operation == "start"
	}
	return c.Execute.For(operation) != "" || c.Manifest.For(operation) != ""
}

// Unlisted reports whether operations_tags has entries, but none for an operation.
func (c *PuppetConfig) Unlisted(operation string) bool {
	_, listed := c.OperationTags[operation]
	return !listed && len(c.OperationTags) > 0
}

// TagsFor returns the tags of an operation's run.
func (c *PuppetConfig) TagsFor(operation string) []string {
	tags := slices.Clone(c.Tags)
	if c.AddOperationTag {
		tags = append(tags, "cloudify_operation_"+operation)
	}
	return append(tags, c.OperationTags[operation]...)
}

// NodeName returns the name by which a server knows an instance.
func (c *PuppetConfig) NodeName(instance string) string {
	return cmp.Or(c.NodeNameValue, c.NodeNamePrefix+instance+c.NodeNameSuffix)
}

// puppetConfig checks every key. A node that only installs Puppet needs no code.
func (l *loader) puppetConfig(v *Value, runs bool) *PuppetConfig {
	if !v.Is(Map) {
		l.mismatch(v, "puppet_config", "a map")
		return nil
	}
	c := &PuppetConfig{Agent: v.Get("server") != nil, AddOperationTag: v.Get("add_operation_tag").truthy()}
	l.warnOfIgnoredKeys(v, c.Agent)
	if name, ok := l.text(v.Get("environment"), "environment"); ok {
		c.Environment = strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(name)
		if name == "" || strings.Trim(c.Environment, lowerOrDigit+"_") != "" {
			l.errorf(v.Get("environment").Pos, "the environment %q may have only a-z, 0-9, '_', '-', '.' and spaces", name)
		}
	}
	c.Facts = l.fields(v.Get("facts"), "facts")
	for _, f := range c.Facts {
		if strings.HasPrefix(strings.ToLower(f.Name)+"_", "cloudify_") {
			l.errorf(f.Pos, "the fact %q is reserved: so are cloudify and all of cloudify_*", f.Name)
		}
	}
	c.Tags, c.OperationTags = l.tags(l.items(v.Get("tags"), "tags")), map[string][]string{}
	for _, f := range l.fields(v.Get("operations_tags"), "operations_tags") {
		c.OperationTags[f.Name] = l.tags(oneOrMany(f.Value))
	}
	l.packageKeys(c, v)
	if c.Agent {
		l.agentKeys(c, v)
	} else {
		l.codeKeys(c, v, runs)
		l.sourceKeys(c, v)
	}
	return c
}

func (l *loader) warnOfIgnoredKeys(v *Value, agent bool) {
	own, other, mode := standaloneKeys, agentKeys, "without"
	if agent {
		own, other, mode = agentKeys, standaloneKeys, "with"
	}
	for _, f := range v.Fields {
		if slices.Contains(strings.Fields(other), f.Name) {
			l.warnf(f.Pos, "%s is ignored in a puppet_config %s a server", f.Name, mode)
		} else if !slices.Contains(strings.Fields(sharedKeys+" "+own), f.Name) {
			l.warnf(f.Pos, "the unknown key %q of puppet_config is ignored", f.Name).
				Suggest(f.Name, strings.Fields(sharedKeys+" "+own+" "+other))
		}
	}
}

func (l *loader) tags(items []*Value) []string {
	var tags []string
	for _, item := range items {
		tag, ok := l.text(item, "a tag")
		if !ok {
			continue
		}
		if tag == "" || strings.Trim(tag, lowerOrDigit+"_:.-") != "" || strings.ContainsAny(tag[:1], ":.-") {
			l.errorf(item.Pos, "the tag %q does not match [a-z0-9_][a-z0-9_:.-]*", tag)
		}
		tags = append(tags, tag)
	}
	return tags
}

// packageKeys reads the keys that chose a Puppet package to install.
func (l *loader) packageKeys(c *PuppetConfig, v *Value) {
	if version := v.Get("version"); version.Is(List) || version.Is(Map) {
		l.warnf(version.Pos, "version is ignored, as it is %s", version.describe())
	} else if version.Is(Scalar) && version.Scalar != value.String("latest") {
		c.Version = version.Scalar.String()
		l.warnf(version.Pos, "bunraku runs in place of Puppet %q", c.Version)
	}
	repos := v.Get("repos")
	for _, format := range l.fields(repos, "repos") {
		if format.Name != "deb" {
			l.unknown(format.Pos, "key of repos", format.Name, slices.Values([]string{"deb"}))
		}
		for _, release := range l.fields(format.Value, "a kind of repos") {
			l.text(release.Value, "a repository's URL")
		}
	}
	if repos != nil {
		l.warnf(repos.Pos, "repos is ignored: no Puppet package is installed")
	}
}

func (l *loader) agentKeys(c *PuppetConfig, v *Value) {
	for key, into := range map[string]*string{
		"server": &c.Server, "certname": &c.Certname, "node_name_value": &c.NodeNameValue,
		"node_name_prefix": &c.NodeNamePrefix, "node_name_suffix": &c.NodeNameSuffix,
	} {
		*into, _ = l.text(v.Get(key), key)
	}
	c.Certname = strings.ToLower(c.Certname)
	if server := v.Get("server"); server.Is(Scalar) && !server.truthy() {
		l.errorf(server.Pos, "server is empty").Hint = "Leave the key out to run standalone."
	}
	if v.Get("environment") == nil {
		l.errorf(v.Pos, "a puppet_config with a server needs an environment")
	}
	l.either(v, "node_name_value", "node_name_prefix")
	l.either(v, "node_name_value", "node_name_suffix")
}

func (l *loader) codeKeys(c *PuppetConfig, v *Value, runs bool) {
	execute, manifest := v.Get("execute"), v.Get("manifest")
	if execute == nil && manifest == nil && runs {
		l.errorf(v.Pos, "a puppet_config without a server needs execute or manifest")
	}
	c.Execute = l.perOperation(execute, "execute", l.checkCode)
	c.Manifest = l.perOperation(manifest, "manifest", func(pos diag.Pos, file string) {
		if !filepath.IsLocal(file) {
			l.errorf(pos, "the manifest %q is not a path inside the local repository", file)
		}
	})
	if c.Execute.Every != "" && c.Manifest.Every != "" {
		l.errorf(manifest.Pos, "execute and manifest both have a value for every operation")
	}
	for _, op := range slices.AppendSeq(slices.Collect(maps.Keys(c.Execute.Each)), maps.Keys(c.Manifest.Each)) {
		if c.Execute.For(op) != "" && c.Manifest.For(op) != "" {
			l.errorf(manifest.Pos, "execute and manifest both have a value for %q", op)
		}
	}
}

// checkCode only warns, since a string that serves no operation of the node does no harm.
func (l *loader) checkCode(pos diag.Pos, code string) {
	if _, err := syntax.Parse(&diag.Source{Text: code}); err != nil {
		fault := located(err, diag.Pos{})
		l.warnf(pos, "this code will not compile: at its line %d: %s", fault.Pos.Line, fault.Message)
	}
}

func (l *loader) perOperation(v *Value, key string, check func(diag.Pos, string)) PerOperation {
	read := func(v *Value) string {
		text, _ := l.text(v, "a value of "+key)
		if text != "" {
			check(v.Pos, text)
		}
		return text
	}
	if !v.Is(Map) {
		return PerOperation{Every: read(v)}
	}
	each := map[string]string{}
	for _, f := range v.Fields {
		each[f.Name] = read(f.Value)
	}
	return PerOperation{Each: each}
}

func (l *loader) sourceKeys(c *PuppetConfig, v *Value) {
	for _, item := range l.items(v.Get("modules"), "modules") {
		if text, ok := l.text(item, "a module"); ok {
			name, err := forge.ParseName(text)
			if c.Modules = append(c.Modules, name); err != nil {
				l.add(Fault{Error: located(err, item.Pos)})
			}
		}
	}
	for _, item := range oneOrMany(v.Get("download")) {
		address, ok := l.text(item, "a download")
		if !ok {
			continue
		}
		if !strings.Contains(address, "://") {
			address = path.Clean(strings.TrimLeft(address, "/"))
			if err := l.checkFile(address); err != nil {
				l.errorf(item.Pos, "cannot use the download %q: %w", address, err)
			}
			l.blueprint.Downloads = append(l.blueprint.Downloads, address)
		} else if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			l.errorf(item.Pos, "a download must be an http or https URL, or a file of the blueprint")
		}
		c.Downloads = append(c.Downloads, address)
	}
}
