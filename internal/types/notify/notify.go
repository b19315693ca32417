// Package notify is the resource type that logs a message on every run.
package notify

import (
	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
	"bunraku/internal/value/rubyops"
)

// Schema describes the type.
func Schema() *resource.Schema {
	return &resource.Schema{
		Name:     "notify",
		Doc:      "Logs a message. It counts as a change on every run, so it also refreshes its subscribers.",
		OnlyLogs: true,
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Type: "String", Doc: "Any name."},
			{Name: "message", Role: resource.Property, NeverInSync: true,
				Doc: "What to log, the name by default. Of an array, only the first element is logged."},
			{Name: "withpath", Values: []string{"true", "false"}, Default: value.Bool(false),
				Doc: "Whether the log line begins with the resource's path."},
		},
	}
}

type notifyType struct {
	schema *resource.Schema
	log    diag.Logger
}

// New returns the type for one run.
func New(run *resource.Run) resource.Type { return &notifyType{schema: Schema(), log: run.Log} }

func (t *notifyType) Schema() *resource.Schema { return t.schema }

func (t *notifyType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := t.schema.Read(decl)
	n := &notice{ctx: ctx, log: t.log, name: d.String("name"), withPath: d.Bool("withpath")}
	n.message, n.secret = d.Value("message"), d.Sensitive("message")
	if !d.Has("message") {
		n.message, n.secret = value.String(n.name), d.Sensitive("name")
	}
	if items, ok := n.message.(value.Array); ok {
		if n.message = value.Undef; len(items) > 0 {
			n.message = items[0]
		}
	}
	return n, d.Err()
}

// notice is both the instance and its state, since there is nothing to read.
type notice struct {
	ctx              resource.Context
	log              diag.Logger
	name             string
	message          value.Value
	withPath, secret bool
}

func (n *notice) Name() string                        { return n.name }
func (n *notice) Read() (resource.State, error)       { return n, nil }
func (n *notice) Exists() bool                        { return true }
func (n *notice) Current(string) (value.Value, error) { return resource.Absent, nil }

// Managed is empty for the messages that Puppet takes for no message at all.
func (n *notice) Managed() []string {
	if !value.Truthy(n.message) {
		return nil
	}
	return []string{"message"}
}

func (n *notice) Compare(string) (*resource.Change, error) {
	return &resource.Change{From: resource.Absent, To: n.message, Sensitive: n.secret}, nil
}

func (n *notice) Apply(resource.Change) error {
	text := rubyfmt.String(n.message)
	if words, ok := n.message.(value.Array); ok {
		text = rubyops.Join(words, " ")
	}
	if n.secret {
		text = value.NewSensitive(n.message).String()
	}
	if n.withPath {
		n.ctx.Log(n.ctx.LogLevel(), "message", text)
	} else {
		n.log.Log(diag.Entry{Level: n.ctx.LogLevel(), Message: text})
	}
	return nil
}
