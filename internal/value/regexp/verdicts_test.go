package regexp

import (
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestSubjectsThatShareAPlaceGetTheirOwnVerdicts(t *testing.T) {
	re, err := Compile(`\A\d*[05]\z`)
	if err != nil {
		t.Fatal(err)
	}
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			for n := range 4 * len(verdictTable{}) {
				subject := strings.Repeat("1", n%2*longestKept) + strconv.Itoa(n)
				matches, err := re.Matches(subject)
				if err != nil || matches != (n%5 == 0) {
					t.Errorf("%d: %v, %v", n, matches, err)
				}
			}
		})
	}
	all.Wait()
	if re.verdicts.table.Load() == nil {
		t.Error("the pattern kept no verdicts")
	}
}
