package transaction

import (
	"errors"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// shortestScrubbed keeps a secret such as "1" from garbling every message.
const shortestScrubbed = 5

// collectSecrets notes the text of the node's Sensitive and secret values.
// Types keep those out of their own words, but a program that fails may quote them.
func (n *node) collectSecrets() {
	var texts []string
	for _, p := range n.decl.Params {
		a := n.kind.schema.Attribute(p.Name)
		if a == nil || a.Role != resource.Namevar {
			texts = appendSecrets(texts, p.Value, a != nil && a.Secret)
		}
	}
	// A program is given the value of NAME=VALUE alone, and its output is logged line by line.
	if variables, given := n.decl.Get("environment"); given {
		for _, setting := range appendSecrets(nil, variables, false) {
			_, text, _ := strings.Cut(setting, "=")
			texts = appendSecrets(texts, value.Strings(strings.Split(text, "\n")), true)
		}
	}
	n.secrets = nil
	if texts != nil {
		n.secrets = value.SecretsOf(texts...)
		n.t.secrets.Add(texts...)
	}
}

func appendSecrets(texts []string, v value.Value, secret bool) []string {
	switch v := v.(type) {
	case *value.Sensitive:
		return appendSecrets(texts, v.Unwrap(), true)
	case value.Array:
		for _, item := range v {
			texts = appendSecrets(texts, item, secret)
		}
	case *value.Hash:
		return appendSecrets(texts, v.Values(), secret)
	case value.String:
		if text := strings.TrimSpace(string(v)); secret && len(text) >= shortestScrubbed {
			return append(texts, text)
		}
	}
	return texts
}

// Scrub takes the secrets of the resource whose turn it is out of a message. It
// is for what a Ruby provider logs in no resource's name, such as the commands
// that it runs, and is safe for concurrent use.
func (t *Transaction) Scrub(message string) string {
	if n := t.secretHolder.Load(); n != nil {
		return n.scrub(message)
	}
	return message
}

func (n *node) scrub(message string) string { return n.secrets.Scrub(message) }

// scrubError also drops the source line that an error would be shown with,
// since the secret may be written there.
func (n *node) scrubError(err error) error {
	if err == nil || n.secrets == nil && !slices.ContainsFunc(n.decl.Params, isSensitive) {
		return err
	}
	return errors.New(n.scrub(err.Error()))
}

func isSensitive(p catalog.Param) bool { return value.HasSensitive(p.Value) }

// isSecret reports whether a property's values must not be shown.
func (n *node) isSecret(property string) bool {
	a := n.kind.schema.Attribute(property)
	v, _ := n.decl.Get(property)
	return a != nil && a.Secret || value.HasSensitive(v)
}

// warnUnmarkable tells of each Sensitive value that redaction cannot follow.
func (n *node) warnUnmarkable() {
	for _, p := range n.decl.Params {
		secret, marked := p.Value.(*value.Sensitive)
		if !marked {
			continue
		}
		const prefix = "Unable to mark '%[1]s' as sensitive: "
		switch a := n.kind.schema.Attribute(p.Name); {
		case !n.kind.schema.Accepts(p.Name):
			n.logf(diag.Err, prefix+"the property itself is not defined on %s.", p.Name, n.kind.schema.Name)
		case secret.Unwrap() == value.Undef:
			n.logf(diag.Warning, prefix+"the property itself was not assigned a value.", p.Name)
		case a == nil || !a.IsProperty() && !a.RedactedByType:
			n.logf(diag.Warning, prefix+"%[1]s is a parameter and not a property, and cannot be automatically redacted.", p.Name)
		}
	}
}
