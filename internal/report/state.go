package report

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"time"

	"bunraku/internal/value"
)

// State is what runs remember about resources, by the label of each.
type State struct {
	records map[string]*Record
	salt    string
	// unsaved has the lines that SaveOwed is yet to write.
	unsaved []string
}

// Record is what is remembered about one resource. A nil hash is empty.
type Record struct {
	// Checked is when it was last read, and Synced when it was last changed.
	Checked, Synced time.Time
	// Audited holds each audited property's value when it was last read.
	Audited *value.Hash
	// Observed holds each property's value when a run last left it alone, and
	// Enforced the desired value of each that a run has changed since. Together
	// they tell a correction from an intended change.
	Observed, Enforced *value.Hash
	// RefreshOwed says that the resource was sent a refresh that has not succeeded.
	RefreshOwed bool
}

// NewState returns a State that remembers nothing.
func NewState() *State { return &State{records: map[string]*Record{}} }

// Find returns a resource's record, or nil.
func (s *State) Find(label string) *Record { return s.records[label] }

// Record returns a resource's record, which it adds if there is none.
func (s *State) Record(label string) *Record {
	record := s.records[label]
	if record == nil {
		record = &Record{}
		s.records[label] = record
	}
	return record
}

// Prune forgets the resources last checked before a time, unless they are owed a refresh.
func (s *State) Prune(cutoff time.Time) {
	maps.DeleteFunc(s.records, func(_ string, r *Record) bool { return r.Checked.Before(cutoff) && !r.RefreshOwed })
}

// Seal returns what is remembered in place of a secret: enough to notice that
// it changed. The salt keeps equal secrets on two machines from looking equal.
func (s *State) Seal(secret value.Value) value.Value {
	if s.salt == "" {
		s.salt = rand.Text()
	}
	mac := hmac.New(sha256.New, []byte(s.salt))
	mac.Write([]byte(value.Identity(secret)))
	return value.NewHash(1).SetField(sealKey, value.String(hex.EncodeToString(mac.Sum(nil))))
}

const sealKey = "hmac_sha256"

// IsSealed reports whether Seal made a value.
func IsSealed(v value.Value) bool {
	hash, _ := v.(*value.Hash)
	_, sealed := hash.Field(sealKey)
	return sealed
}

// Storable returns v as it will be after the state is saved and opened again.
func Storable(v value.Value) value.Value {
	if s, ok := v.(value.String); ok {
		return s // the state file carries bytes exactly
	}
	return plain(v)
}
