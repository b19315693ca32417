package store

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"testing"
	"time"

	"bunraku/internal/server/pack"
	"bunraku/internal/server/record"
	"bunraku/internal/value"
)

// BenchmarkAFortnightOfReports stores a node's runs, one every half hour, and gives the database's size for each.
// All are the sample, which Puppet wrote for 600 resources, with other timings and identifiers. One in ten has a change.
func BenchmarkAFortnightOfReports(b *testing.B) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	packed, err := os.ReadFile("testdata/report.json.gz")
	check(err)
	sample, err := pack.Gunzip(packed)
	check(err)
	s, err := Open(b.Context(), b.TempDir()+"/db")
	check(err)
	defer s.Close()
	size := func() float64 {
		bytes, err := one(b.Context(), s.conn, single[float64], "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size")
		check(err)
		return bytes
	}
	const runs = 14 * 48
	empty, nodes := size(), 0
	for b.Loop() {
		nodes++
		for run := range runs {
			at := time.Now().Add(time.Duration(run+1-runs) * 30 * time.Minute)
			report, err := record.ReadReport(stampOf(fmt.Sprint("node", nodes), at), anotherRun(string(sample), at, run%10 == 0))
			check(err)
			_, err = s.SaveReport(b.Context(), report)
			check(err)
			_, err = s.deleteBefore(b.Context(), "report_timings", "report", "expires", at)
			check(err)
		}
	}
	b.ReportMetric((size()-empty)/float64(nodes*runs), "B/report")
}

var varying = regexp.MustCompile(`"time":"[-\dT:.]{29}|_time":[\d.e-]+|",\d+\.[\d.e-]+\]|_uuid":"[-\da-f]+|"events":\[\]`)

// anotherRun keeps the size of each of a report's timings, and none of their digits.
func anotherRun(report string, at time.Time, changed bool) string {
	changing := rand.IntN(600)
	return varying.ReplaceAllStringFunc(report, func(found string) string {
		var seconds float64
		switch {
		case found[1] == 't' && found[0] == '"':
			at = at.Add(time.Duration(rand.IntN(3e6)))
			return `"time":"` + at.Format(instantLayout)
		case found[1] == 't':
			_, _ = fmt.Sscan(found[len(`_time":`):], &seconds)
			return `_time":` + value.Float(time.Duration(seconds*1e9*(0.5+rand.Float64())).Seconds()).String()
		case found[1] == ',':
			return `",` + value.Float(rand.Float64()).String() + "]"
		case found[1] == 'u':
			return fmt.Sprintf(`_uuid":"%016x-%016x---`, rand.Uint64(), rand.Uint64())
		}
		changing--
		if !changed || changing != 0 {
			return found
		}
		return fmt.Sprintf(`"events":[{"property":"content","status":"success","message":"content changed to '{sha256}%016x%016x'"}]`, rand.Uint64(), rand.Uint64())
	})
}
