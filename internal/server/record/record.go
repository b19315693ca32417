// Package record is what a server keeps of a node: its facts, its catalog and
// its reports. Each can come from the server's own work or from one of
// PuppetDB's commands, and can be written as a command for a real PuppetDB.
//
//	record.go     what they share: who made one, when, and the reading of fields
//	facts.go      a node's facts
//	catalog.go    a catalog
//	compiled.go   the resources of a catalog that this server has compiled
//	graph.go      the edges between resources
//	resource.go   one resource, with its secrets taken out
//	logins.go     hiding the secrets in URLs
//	report.go     a report, as an agent sends it, and its events
//	run.go        a report as the command store_report has it
//	cause.go      what failed or changed, in a form that nodes share
package record

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"bunraku/internal/server/rawjson"
	"bunraku/internal/value/json"
)

// maxName bounds the texts that the databases index, such as a node's name or a resource's type.
const maxName = 255

// Origin says how a record reached the server, which decides whether it replaces the one before.
type Origin uint8

// The origins of a record.
const (
	// Own is from this server's own agents and compiles. It always replaces.
	Own Origin = iota
	// Commanded is from a command. It replaces what was not produced later.
	Commanded
	// Imported is a copy from a PuppetDB. It replaces only what was produced earlier.
	Imported
)

// Stamp says whose a record is, and where it came from.
type Stamp struct {
	Node, Environment string
	// Producer names the server that made the record, and may be empty.
	Producer           string
	Produced, Received time.Time
	Origin             Origin
}

// Command is one of PuppetDB's commands.
type Command struct {
	Name    string
	Version int
	Stamp
	Body []byte
}

// The names of the commands, and the version of each that is read and written.
const (
	ReplaceFacts, FactsVersion          = "replace_facts", 5
	ReplaceCatalog, CatalogVersion      = "replace_catalog", 9
	StoreReport, ReportVersion          = "store_report", 8
	DeactivateNode, DeactivationVersion = "deactivate_node", 3
)

// FormatTime writes a time as PuppetDB does.
func FormatTime(t time.Time) string { return string(AppendTime(nil, t)) }

// AppendTime is FormatTime, appending.
func AppendTime(out []byte, t time.Time) []byte {
	return t.UTC().AppendFormat(out, "2006-01-02T15:04:05.000Z")
}

// ParseTime reads a date, with as much of a time of day as is given. Without a zone it is UTC.
func ParseTime(text string) (time.Time, error) {
	for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04", ""} {
		for _, zone := range []string{"Z07:00", "", "Z0700", " Z0700", " UTC"} {
			t, err := time.Parse(time.DateOnly+clock+zone, text)
			if err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%.100q is not a time such as 2027-01-31T12:00:00Z", text)
}

// ParseDeactivation reads the body of deactivate_node.
func ParseDeactivation(body string, received time.Time) (Stamp, error) {
	o := parseObject(body)
	stamp := Stamp{Node: o.name("certname"), Produced: received, Received: received, Origin: Commanded}
	if o.has("producer_timestamp") {
		stamp.Produced = o.time("producer_timestamp")
	}
	return stamp, o.err
}

// Deactivation returns the command that deactivates a node.
func Deactivation(node string, at time.Time) Command {
	body := new(writer).text("certname", node).time("producer_timestamp", at).end()
	return Command{DeactivateNode, DeactivationVersion, Stamp{Node: node, Produced: at}, body}
}

// object reads the fields of a JSON object, and remembers the first fault.
type object struct {
	members []rawjson.Member
	err     error
}

// parseObject checks a whole document first.
func parseObject(text string) *object {
	if err := rawjson.Check(text); err != nil {
		return &object{err: err}
	}
	return newObject(strings.TrimSpace(text))
}

func newObject(text string) *object {
	o := &object{members: make([]rawjson.Member, 0, 10)}
	o.load(text)
	return o
}

// load replaces the members with those of a text.
func (o *object) load(text string) {
	o.members = o.members[:0]
	if !rawjson.IsObject(text) {
		o.fail("it is not a JSON object")
		return
	}
	for key, member := range rawjson.Members(text) {
		o.members = append(o.members, rawjson.Member{Key: key, Value: member})
	}
}

func (o *object) fail(format string, args ...any) {
	if o.err == nil {
		o.err = fmt.Errorf(format, args...)
	}
}

// raw returns a field's JSON, which is "null" if it is absent.
func (o *object) raw(key string) string {
	for _, member := range o.members {
		if member.Key == key {
			return member.Value
		}
	}
	return "null"
}

func (o *object) has(key string) bool { return o.raw(key) != "null" }

// typed returns the JSON of a field that must be of one of jsonb's kinds.
func (o *object) typed(key, kind string) string {
	raw := o.raw(key)
	if raw == "null" {
		o.fail("it has no %s", key)
	} else if rawjson.Kind(raw) != kind {
		o.fail("its %s must be of type %s, not %s", key, kind, rawjson.Kind(raw))
		return "null"
	}
	return raw
}

// optional is typed, for a field that may be absent or null.
func (o *object) optional(key, kind string) string {
	if !o.has(key) {
		return "null"
	}
	return o.typed(key, kind)
}

func textOf(raw string) string { return rawjson.Clean(rawjson.Text(raw)) }

// text returns any field as text, which is empty for null.
func (o *object) text(key string) string { return textOf(o.raw(key)) }

// name returns a text that must be there, and be fit for an index.
func (o *object) name(key string) string {
	name := textOf(o.typed(key, "string"))
	if !isName(name) {
		o.fail(badName, key, maxName)
	}
	return name
}

const badName = "its %s must have 1 to %d bytes, and no control character"

func isName(text string) bool {
	return text != "" && len(text) <= maxName && !strings.ContainsFunc(text, unicode.IsControl)
}

func (o *object) flag(key string) bool { return o.optional(key, "boolean") == "true" }

// integer returns 0 for a field that is absent.
func (o *object) integer(key string) int64 {
	if !o.has(key) {
		return 0
	}
	n, err := strconv.ParseInt(o.raw(key), 10, 64)
	if err != nil {
		o.fail("its %s must be an integer", key)
	}
	return n
}

func (o *object) time(key string) time.Time {
	t, err := ParseTime(rawjson.Text(o.typed(key, "string")))
	if err != nil {
		o.fail("its %s: %w", key, err)
	}
	return t
}

// texts returns the JSON of an array of strings, which is empty if the field is absent.
func (o *object) texts(key string) string {
	if !o.has(key) {
		return "[]"
	}
	raw := o.typed(key, "array")
	for _, item := range rawjson.Members(raw) {
		if !rawjson.IsString(item) {
			o.fail("its %s must be strings", key)
		}
	}
	return string(rawjson.Style{}.Append(make([]byte, 0, len(raw)), raw))
}

// each reads the objects of an array that is the value of a key, and says which one has a fault.
// An item is valid only until read returns.
func (o *object) each(key, array string, read func(item *object)) {
	count, item := 0, new(object)
	for _, raw := range rawjson.Members(array) {
		count++
		item.load(raw)
		read(item)
		if item.err != nil {
			o.fail("item %d of its %s: %w", count, key, item.err)
			return
		}
	}
}

func (o *object) stamp(received time.Time) Stamp {
	stamp := Stamp{Node: o.name("certname"), Produced: o.time("producer_timestamp"), Received: received, Origin: Commanded}
	if o.has("environment") {
		stamp.Environment = o.name("environment")
	}
	if o.has("producer") {
		stamp.Producer = o.name("producer")
	}
	return stamp
}

// writer builds a JSON object.
type writer struct{ out []byte }

// raw adds a field whose value is JSON already.
func (w *writer) raw(key, text string) *writer {
	mark := byte(',')
	if len(w.out) == 0 {
		mark = '{'
	}
	w.out = append(append(json.AppendString(append(w.out, mark), key), ':'), text...)
	return w
}

func (w *writer) text(key, text string) *writer {
	w.out = rawjson.AppendString(w.raw(key, "").out, text)
	return w
}

// optional writes null for an empty text.
func (w *writer) optional(key, text string) *writer {
	if text == "" {
		return w.raw(key, "null")
	}
	return w.text(key, text)
}

func (w *writer) flag(key string, set bool) *writer { return w.raw(key, strconv.FormatBool(set)) }

// number writes null for 0.
func (w *writer) number(key string, n int64) *writer {
	if n == 0 {
		return w.raw(key, "null")
	}
	return w.raw(key, strconv.FormatInt(n, 10))
}

func (w *writer) time(key string, t time.Time) *writer { return w.text(key, FormatTime(t)) }

func (w *writer) stamp(s Stamp) *writer {
	return w.text("certname", s.Node).optional("environment", s.Environment).optional("producer", s.Producer).time("producer_timestamp", s.Produced)
}

func (w *writer) end() []byte {
	if len(w.out) == 0 {
		return []byte("{}")
	}
	return append(w.out, '}')
}

func (w *writer) String() string { return string(w.end()) }

// array joins values that are JSON already.
func array(items []string) string { return "[" + strings.Join(items, ",") + "]" }
