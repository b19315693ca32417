package applytest

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

const (
	manyFiles   = 50
	rewriteMany = `Integer[1, 50].each |$i| { file { "DIR/f${i}": content => 'new' } }`
)

// nodeWithManyFiles leaves every fifth to be created.
func nodeWithManyFiles(t *testing.T) *node {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux names its boots")
	}
	n := newNode(t)
	for i := 1; i <= manyFiles; i++ {
		if i%5 != 0 {
			n.write(fmt.Sprint("f", i), fmt.Sprintln("old", i))
		}
	}
	return n
}

// restored counts the files that are as they were at first.
func (n *node) restored() (count int) {
	for i := 1; i <= manyFiles; i++ {
		name := fmt.Sprint("f", i)
		if i%5 == 0 && !n.exists(name) || i%5 != 0 && n.read(name) == fmt.Sprintln("old", i) {
			count++
		}
	}
	return count
}

// recordUpToLastSync returns the record without the outcome that follows its last forecast, and all after that.
func (n *node) recordUpToLastSync() string {
	record := n.read("var/state/history/1.run")
	last := strings.LastIndex(record, `{"foreseen":`)
	return record[:last+strings.Index(record[last:], `{"outcome":`)]
}

func TestManyChangesShareASync(t *testing.T) {
	n := nodeWithManyFiles(t)
	n.apply(2, rewriteMany)
	if synced := strings.Count(n.records(), `{"action":`); synced > 6 {
		t.Errorf("%d changes were not foreseen", synced)
	}
	n.expect(0, "undo")
	if n.restored() != manyFiles {
		t.Errorf("%d files were restored", n.restored())
	}
}

func TestAForecastStandsInForWhatACrashLost(t *testing.T) {
	for name, tail := range map[string]string{"cut": "", "with a hole": "\x00\x00\x00\"}}\n{\"end\":\"changed\"}\n"} {
		t.Run(name, func(t *testing.T) {
			n := nodeWithManyFiles(t)
			n.apply(2, rewriteMany)
			record := regexp.MustCompile(`"boot":"[^"]*"`).ReplaceAllString(n.recordUpToLastSync(), `"boot":"an earlier one"`)
			n.write("var/state/history/1.run", record+tail)
			n.contains(n.expect(0, "undo"), "DIR/f49, so any later change to that is undone too")
			if n.restored() != manyFiles {
				t.Errorf("%d files were restored", n.restored())
			}
		})
	}
}

func TestAKillLosesNothingSoItsForecastIsIgnored(t *testing.T) {
	n := nodeWithManyFiles(t)
	n.apply(2, rewriteMany)
	record := n.recordUpToLastSync()
	n.write("var/state/history/1.run", record)
	n.write("f49", "by hand, after the kill")
	n.expect(0, "undo")
	n.holds("f49", "by hand, after the kill")
	if begun := strings.Count(record, `{"action":`) + strings.Count(record, `{"came":`); n.restored() != begun {
		t.Errorf("%d files were restored, of %d", n.restored(), begun)
	}
}

func TestAFileThatChangesAfterItsForecastIsRecordedAgain(t *testing.T) {
	n := nodeWithManyFiles(t)
	n.apply(2, `file { 'DIR/f1': content => 'new', validate_cmd => '/bin/sh -c "echo later >DIR/f2" %' } file { 'DIR/f2': content => 'new' }`)
	n.contains(n.records(), `{"foreseen":`)
	n.expect(0, "undo")
	n.holds("f2", "later\n")
}

func TestAForecastKeepsOnlyWhatIsToBeReplaced(t *testing.T) {
	for _, declaration := range []string{
		`content => "private\n"`,
		`mode => '0600'`,
		`content => 'new', replace => false`,
		`content => 'new', noop => true`,
		`content => 'new', schedule => 'never'`,
		`content => Sensitive('new')`,
		`content => Deferred('new', [Sensitive, 'new'])`,
		`source => 'DIR/same'`,
	} {
		t.Run(declaration, func(t *testing.T) {
			n := nodeWithManyFiles(t)
			n.write("f2", "private\n")
			n.write("same", "private\n")
			n.apply(2, `file { 'DIR/f1': content => 'new' } file { 'DIR/f2': `+declaration+` }`)
			if strings.Contains(n.records(), "private\n") {
				t.Error("the record has the content")
			}
		})
	}
}
