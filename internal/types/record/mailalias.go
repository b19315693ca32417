package record

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

const (
	aliasesFile = "/etc/aliases"
	includeMark = ":include:"
)

// MailaliasSchema describes the mailalias type.
func MailaliasSchema() *resource.Schema {
	return &resource.Schema{
		Name: "mailalias",
		Doc:  "Manages one alias in `/etc/aliases`. It does not run `newaliases`.",
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Doc: "The local address."},
			ensureAttribute(),
			{Name: "recipient", Role: resource.Property, Doc: "Where the mail goes: addresses, files or `|commands`."},
			{Name: "file", Role: resource.Property, Doc: "A file that lists the recipients, in place of `recipient`."},
			targetAttribute(aliasesFile),
			providerAttribute(),
		},
		Providers: []resource.ProviderInfo{{Name: "aliases", Doc: "A file in the format of aliases(5)."}},
	}
}

// NewMailalias returns the mailalias type for one run.
func NewMailalias(run *resource.Run) resource.Type {
	return newKind(run, dialect{
		schema: MailaliasSchema(), defaultFile: aliasesFile,
		lists: []string{"recipient"}, defining: []string{"recipient", "file"},
		parse: parseAliases, render: renderAlias, declare: declareAlias,
	})
}

func declareAlias(r *record) resource.Instance {
	d := r.decl
	provider.DefaultEnsure(d)
	wantRecipients(r)
	r.excludes = map[string][]string{"recipient": {"file"}, "file": {"recipient"}}
	if file := d.String("file"); d.Has("file") && !filepath.IsAbs(file) {
		d.Fail("file", "File paths must be fully qualified, not '%s'", file)
	}
	if d.Has("recipient") && d.Has("file") {
		d.Invalid("You cannot specify both a recipient and a file")
	}
	return r
}

// wantRecipients takes each recipient as plain text, or as the file would have it.
func wantRecipients(r *record) {
	var recipients []string
	for _, declared := range r.decl.Strings("recipient") {
		declared = strings.TrimSpace(declared)
		// The commas of a command or a path are its own.
		if strings.HasPrefix(declared, "|") || strings.HasPrefix(declared, "/") {
			recipients = append(recipients, declared)
			continue
		}
		for _, item := range splitOutsideQuotes(declared, ",") {
			recipients = append(recipients, unquoted(item))
		}
	}
	delete(r.want, "recipient")
	if len(recipients) > 0 {
		maps.Copy(r.want, recipientFields(recipients))
	}
}

// parseAliases joins an indented line to the alias that it continues, past any comments.
func parseAliases(text string) []*entry {
	var entries []*entry
	open := -1 // the alias that an indented line would continue
	for line := range strings.Lines(text) {
		isIndented := line[0] == ' ' || line[0] == '\t'
		switch {
		case isAliasComment(line):
			entries = append(entries, &entry{text: line})
		case isIndented && open >= 0:
			for _, between := range entries[open+1:] {
				entries[open].text += between.text
				entries[open].aside += between.text
			}
			entries = entries[:open+1]
			entries[open].text += line
		default:
			e := &entry{text: line}
			open = -1
			name, _, isAlias := strings.Cut(line, ":")
			if isAlias {
				e.name, open = strings.TrimSpace(name), len(entries)
			}
			entries = append(entries, e)
		}
	}
	for _, e := range entries {
		if e.name != "" {
			_, rest, _ := strings.Cut(e.text, ":")
			e.fields = aliasFields(rest)
		}
	}
	return entries
}

func isAliasComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// aliasFields reads what follows an alias's colon.
func aliasFields(text string) fields {
	first, rest, _ := strings.Cut(text, "\n")
	lines := slices.DeleteFunc(strings.Split(rest, "\n"), isAliasComment)
	items := splitOutsideQuotes(first+"\n"+strings.Join(lines, "\n"), ",\n")
	for i, item := range items {
		items[i] = unquoted(item)
	}
	return recipientFields(items)
}

func recipientFields(recipients []string) fields {
	if len(recipients) == 1 && strings.HasPrefix(recipients[0], includeMark) {
		return fields{"file": value.String(strings.TrimSpace(recipients[0][len(includeMark):]))}
	}
	return fields{"recipient": value.Strings(recipients)}
}

// unquoted takes off the quotes that are around the whole of a recipient.
func unquoted(item string) string {
	last := len(item) - 1
	if last < 1 || item[0] != item[last] || item[0] != '"' && item[0] != '\'' {
		return item
	}
	return strings.ReplaceAll(item[1:last], `\"`, `"`)
}

// quoted returns a recipient as the file must have it.
func quoted(recipient string) string {
	plain := strings.TrimPrefix(recipient, `\`)
	path, includes := strings.CutPrefix(recipient, includeMark)
	if includes {
		plain = strings.ReplaceAll(path, "/", "")
	}
	needsNone := !strings.ContainsFunc(plain, func(c rune) bool { return !isWordByte(c) && !strings.ContainsRune("-+@.", c) })
	// Such as |"/bin/intake --queue a", or "first last"@example.com.
	_, outside := cutOutsideQuotes(recipient, " \t,#")
	quotes := strings.Count(recipient, `"`) - strings.Count(recipient, `\"`)
	hasOwn := quotes > 0 && quotes%2 == 0 && outside == ""
	if needsNone || hasOwn {
		return recipient
	}
	return `"` + strings.ReplaceAll(recipient, `"`, `\"`) + `"`
}

// splitOutsideQuotes returns the trimmed items that are not empty.
func splitOutsideQuotes(text, separators string) []string {
	var items []string
	for text != "" {
		var item string
		item, text = cutOutsideQuotes(text, separators)
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// cutOutsideQuotes cuts at the first separator that is not between double quotes.
func cutOutsideQuotes(text, separators string) (before, after string) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && strings.HasPrefix(text[i+1:], `"`):
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(separators, c) >= 0:
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

func renderAlias(e *entry) (string, error) {
	recipients := e.fields.list("recipient")
	for i, recipient := range recipients {
		recipients[i] = quoted(recipient)
	}
	if len(recipients) > 0 {
		return e.name + ": " + strings.Join(recipients, ",") + "\n", nil
	}
	if file := e.fields.text("file", ""); file != "" {
		return e.name + ": :include: " + file + "\n", nil
	}
	return "", errors.New("a mailalias needs a recipient or a file")
}
