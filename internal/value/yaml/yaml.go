// Package yaml reads and writes YAML as Ruby's Psych does, which is neither
// YAML 1.1 nor 1.2: "yes" is true, 010 is 8, 1,000 is 1000, and :name is a symbol.
//
//	yaml.go    the values that only Ruby's YAML has
//	read.go    Parse: documents, tags, aliases and merge keys
//	scalar.go  what an unquoted scalar means
//	write.go   Append: the layout of collections, and each string's style
//	emit.go    quoting, escaping and folding of scalars
//	python.go  nodes, for a reader that resolves scalars as Python does
package yaml

import (
	"time"

	"bunraku/internal/value"
)

// BigInt is the text of an integer that does not fit in 64 bits.
type BigInt string

// Time is a timestamp, written without quotes.
type Time time.Time

// Object is a mapping with a tag, such as "!ruby/object:Puppet::Util::Log".
type Object struct {
	Tag    string
	Fields *value.Hash
}

// Kind implements value.Value.
func (BigInt) Kind() value.Kind { return value.KindObject }

// Kind implements value.Value.
func (Time) Kind() value.Kind { return value.KindObject }

// Kind implements value.Value.
func (Object) Kind() value.Kind { return value.KindObject }

func (b BigInt) String() string { return string(b) }
func (o Object) String() string { return o.Tag + " " + o.Fields.String() }

func (t Time) String() string {
	if time.Time(t).Location() == time.UTC {
		return time.Time(t).Format("2006-01-02 15:04:05.000000000 Z")
	}
	return time.Time(t).Format("2006-01-02 15:04:05.000000000 -07:00")
}
