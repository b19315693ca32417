package resource

import "bunraku/internal/value"

// IsMetaparameter reports whether every resource, class and defined type
// accepts an attribute with this name.
func IsMetaparameter(name string) bool {
	switch name {
	case "alias", "audit", "before", "loglevel", "noop", "notify", "require", "schedule", "stage", "subscribe", "tag":
		return true
	}
	return false
}

// RelationKindOf returns the kind of relationship that a metaparameter declares.
func RelationKindOf(name string) (RelationKind, bool) {
	switch name {
	case "require":
		return Require, true
	case "before":
		return Before, true
	case "subscribe":
		return Subscribe, true
	case "notify":
		return Notify, true
	}
	return 0, false
}

// String returns the metaparameter's name.
func (k RelationKind) String() string {
	return [...]string{"require", "before", "subscribe", "notify"}[k]
}

// Metaparameters returns the attributes that every type has, by name. The
// transaction acts on them, so a type need not look at them.
func Metaparameters() []Attribute {
	const references = "Variant[Type[Resource], Array[Type[Resource]]]"
	const names = "Variant[String, Array[String]]"
	return []Attribute{
		{Name: "alias", Type: names,
			Doc: "More names by which relationships may refer to the resource."},
		{Name: "audit", Type: names,
			Doc: "Properties to watch, or `all`. Their values are saved, and a later run reports any that differ."},
		{Name: "before", Type: references,
			Doc: "Resources that are applied after this one, and skipped if it fails."},
		{Name: "loglevel", Default: value.String("notice"),
			Values: []string{"debug", "info", "notice", "warning", "err", "alert", "emerg", "crit", "verbose"},
			Doc:    "The level at which the resource's changes are logged. `verbose` means `info`."},
		{Name: "noop", Values: []string{"true", "false"},
			Doc: "Whether to report changes without making them. Either value overrides the `noop` setting."},
		{Name: "notify", Type: references,
			Doc: "Like `before`, and a change to this resource refreshes them."},
		{Name: "require", Type: references,
			Doc: "Resources that are applied first. If one fails, this resource is skipped."},
		{Name: "schedule", Type: "String",
			Doc: "The title of the `schedule` resource that limits when this one is applied."},
		{Name: "stage", Type: "String",
			Doc: "The title of the `stage` that a class belongs to. Only classes may set it."},
		{Name: "subscribe", Type: references,
			Doc: "Like `require`, and a change to one of them refreshes this resource."},
		{Name: "tag", Type: names,
			Doc: "More tags, for collectors and for the `tags` and `skip_tags` settings."},
	}
}
