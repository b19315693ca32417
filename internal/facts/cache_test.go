package facts

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func TestFactsWithATTLAreKeptBetweenRuns(t *testing.T) {
	const conf = "etc/facter/facter.conf"
	m := fixture(t, map[string]string{
		conf: `facts: { ttls: [ { "mine": 1 hour }, { "slow.txt": 2 days }, { "operating system": 1 day }, { "own": soon } ] }
			fact-groups: { mine: [kept] }`,
		"etc/os-release":              "ID=alpine\nNAME=Alpine",
		"etc/facter/facts.d/slow.txt": "slow=1", "etc/facter/facts.d/quick.txt": "quick=1",
		"modules/m/lib/facter/own.rb": "Facter.add(:kept) {}\nFacter.add(:own) {}",
	})
	write := func(name, text string) {
		if err := os.WriteFile(m.path(name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	ruby := &fakeRuby{names: []string{"kept", "own"}}
	set, warnings := gatherFrom(t, m, Options{Ruby: ruby}, nil)
	expect(t, set, "kept = 1; own = 2; slow = '1'; quick = '1'; os.name = 'Alpine'")
	if len(*warnings) != 1 || !strings.Contains((*warnings)[0], "'soon' is not a time") {
		t.Errorf("got %q", *warnings)
	}

	write("etc/os-release", "ID=arch\nNAME=Arch")
	write("etc/facter/facts.d/slow.txt", "slow=2")
	write("etc/facter/facts.d/quick.txt", "quick=2")
	set, _ = gatherFrom(t, m, Options{Ruby: ruby}, nil)
	expect(t, set, "kept = 1; own = 3; slow = '1'; quick = '2'; os.name = 'Alpine'; operatingsystem = 'Alpine'")
	now, _ := set.Now("kept")
	if now.String() != "4" {
		t.Errorf("a flushed fact came from the cache: %v", now)
	}
	set, _ = gatherFrom(t, m, Options{Ruby: ruby, NoCache: true}, nil)
	expect(t, set, "kept = 5; slow = '2'; os.name = 'Arch'")

	write(conf, `facts: { ttls: [ { "kept": 1 ns } ] }`)
	set, _ = gatherFrom(t, m, Options{Ruby: ruby}, nil)
	expect(t, set, "kept = 7; slow = '2'")
}

func TestAnEntryThatCannotBeTrustedIsMadeAnew(t *testing.T) {
	c := &cache{dir: t.TempDir(), ttls: map[string]time.Duration{"a": time.Hour}}
	entry := func(format int, age time.Duration) string {
		return fmt.Sprintf(`{"format":%d,"source":"a","time":%d,"names":["a"],"value":"kept"}`, format, time.Now().Add(-age).Unix())
	}
	for text, usable := range map[string]bool{
		entry(1, time.Minute): true, entry(1, 2*time.Hour): false, entry(1, -time.Hour): false, entry(2, time.Minute): false, `{"format":1,`: false, `[]`: false,
	} {
		if err := os.WriteFile(c.path(customKey("a")), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if (c.load(customKey("a")) != nil) != usable {
			t.Errorf("%s: want usable %v", text, usable)
		}
	}
}
