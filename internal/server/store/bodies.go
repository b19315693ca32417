package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"bunraku/internal/server/record"
)

// A report's body is stored in three parts, which give back its very bytes:
//
//   - The summary is all but its resource_statuses, compressed with summaryDictionary.
//   - The statuses are bodyFormat and then, compressed: where in the summary they
//     belong, the ids of their shared chunks, and their coarse timings. See timings.go.
//   - The remainders make those timings exact.
const bodyFormat = 1

// summaryDictionary has what most reports say. It is part of the stored format, so it never changes.
const summaryDictionary = `{"level":"err","message":"Could not retrieve catalog from remote server: Error 500 on SERVER: Server Error: Evaluation Error: ` +
	`{"level":"warning","message":"Skipping because of failed dependencies" Triggered 'refresh' from 1 event Scheduling refresh of Service[ (corrective) ` +
	`current_value 'absent', should be 'present' (noop) content changed '{sha256} executed successfully","source":"/Stage[main]/ ` +
	`"file":"/etc/puppetlabs/code/environments/production/modules/manifests/init.pp","line":` +
	`{"host":"","time":"2027-01-01T00:00:00.000000000+00:00","configuration_version":,"transaction_uuid":"","report_format":12,"puppet_version":"8.",` +
	`"status":"unchanged","transaction_completed":true,"noop":false,"noop_pending":false,"environment":"production","logs":[` +
	`{"level":"info","message":"Using environment 'production'","source":"Puppet","tags":["info"],"time":"","file":null,"line":null},` +
	`{"level":"info","message":"Retrieving pluginfacts Retrieving plugin Loading facts Caching catalog for Applying configuration version '` +
	`{"level":"notice","message":"Requesting catalog from Catalog compiled by Applied catalog in 0. seconds","source":"Puppet","tags":["notice"],"time":"` +
	`"metrics":{"resources":{"name":"resources","label":"Resources","values":[["total","Total",0],["skipped","Skipped",0],["failed","Failed",0],` +
	`["failed_to_restart","Failed to restart",0],["restarted","Restarted",0],["changed","Changed",0],["out_of_sync","Out of sync",0],` +
	`["scheduled","Scheduled",0],["corrective_change","Corrective change",0]]},"time":{"name":"time","label":"Time","values":[` +
	`["startup_time","Startup time",0.],["node_retrieval","Node retrieval",0.],["plugin_sync","Plugin sync",0.],["fact_generation","Fact generation",0.],` +
	`["convert_catalog","Convert catalog",0.],["config_retrieval","Config retrieval",0.],["transaction_evaluation","Transaction evaluation",0.],` +
	`["catalog_application","Catalog application",0.],["file","File",0.],["package","Package",0.],["service","Service",0.],["exec","Exec",0.],` +
	`["user","User",0.],["group","Group",0.],["cron","Cron",0.],["anchor","Anchor",0.],["notify","Notify",0.],["schedule","Schedule",0.],` +
	`["filebucket","Filebucket",0.],["concat_file","Concat file",0.],["concat_fragment","Concat fragment",0.],["total","Total",0.]]},` +
	`"changes":{"name":"changes","label":"Changes","values":[["total","Total",0]]},"events":{"name":"events","label":"Events","values":[` +
	`["total","Total",0],["failure","Failure",0],["success","Success",0]]}},"resource_statuses":{},"corrective_change":false,` +
	`"catalog_uuid":"","server_used":"puppet:8140","cached_catalog_status":"not_used"}`

// The options are valid, so these cannot fail.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderDictRaw(bodyFormat, []byte(summaryDictionary)),
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(256<<10), zstd.WithAllLitEntropyCompression(true))
		return encoder
	})
	expander = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderDictRaw(bodyFormat, []byte(summaryDictionary)))
		return decoder
	})
)

// noStatuses stands in a summary for the statuses, so that it is still JSON.
const noStatuses = "{}"

var errDamaged = errors.New("the stored report is damaged")

// packedReport is a report that is ready for its transaction.
type packedReport struct {
	summary []byte
	// offset is where the statuses belong in the summary.
	offset int
	cutStatuses
	digests []string
}

func packReport(r record.Report) packedReport {
	if r.Statuses == "" {
		return packedReport{summary: compressor().EncodeAll([]byte(r.Body), []byte{})}
	}
	p := packedReport{summary: compressor().EncodeAll([]byte(r.Before+noStatuses+r.After), nil), offset: len(r.Before), cutStatuses: cutTimings(r.Statuses)}
	for _, chunk := range p.chunks {
		p.digests = append(p.digests, contentID(chunk))
	}
	return p
}

func (tx Tx) insertBody(ctx context.Context, report int64, p packedReport, used, exactUntil int64) error {
	chunks, err := tx.share(ctx, "report_chunks", "content", p.digests, used, func(i int) []any { return []any{compressor().EncodeAll(p.chunks[i], nil)} })
	if err != nil {
		return err
	}
	var statuses any
	if len(chunks) > 0 {
		plain, previous := binary.AppendVarint(binary.AppendVarint(nil, int64(p.offset)), int64(len(chunks))), int64(0)
		for _, chunk := range chunks {
			plain, previous = binary.AppendVarint(plain, chunk.id-previous), chunk.id
		}
		statuses = compressor().EncodeAll(append(plain, p.coarse...), []byte{bodyFormat})
	}
	err = tx.exec(ctx, "INSERT INTO report_bodies (report, summary, statuses) VALUES (?1, ?2, ?3)", report, p.summary, statuses)
	if err != nil || len(p.remainders) == 0 {
		return err
	}
	return tx.exec(ctx, "INSERT INTO report_timings (report, expires, remainders) VALUES (?1, ?2, ?3)", report, orNull(exactUntil), p.remainders)
}

// summary returns a report without its resource_statuses.
func (c conn) summary(ctx context.Context, id string) (string, error) {
	packed, err := one(ctx, c, single[[]byte], "SELECT b.summary FROM reports r JOIN report_bodies b ON b.report = r.seq WHERE r.id = ?1", id)
	if err != nil {
		return "", err
	}
	text, err := expander().DecodeAll(packed, nil)
	return string(text), err
}

// ReportBody returns a report as its agent sent it. After a day, the times within its resource_statuses are cut to milliseconds.
func (s *Store) ReportBody(ctx context.Context, id string) ([]byte, error) {
	type parts struct{ summary, statuses, remainders []byte }
	stored, err := one(ctx, s.conn, func(p *parts) []any { return []any{&p.summary, &p.statuses, &p.remainders} }, `SELECT b.summary, b.statuses, t.remainders
		FROM reports r JOIN report_bodies b ON b.report = r.seq LEFT JOIN report_timings t ON t.report = r.seq WHERE r.id = ?1`, id)
	if err != nil {
		return nil, err
	}
	summary, err := expander().DecodeAll(stored.summary, nil)
	if err != nil || len(stored.statuses) == 0 {
		return summary, err
	} else if stored.statuses[0] != bodyFormat {
		return nil, fmt.Errorf("the report has format %d, and this release knows only %d", stored.statuses[0], bodyFormat)
	}
	plain, err := expander().DecodeAll(stored.statuses[1:], nil)
	if err != nil {
		return nil, err
	}
	numbers := varints{rest: plain}
	offset, count := numbers.next(), numbers.next()
	cut := cutStatuses{remainders: stored.remainders}
	for chunk := int64(0); count > 0 && !numbers.short; count-- {
		chunk += numbers.next()
		content, err := one(ctx, s.conn, single[[]byte], "SELECT content FROM report_chunks WHERE id = ?1", chunk)
		if err == nil {
			content, err = expander().DecodeAll(content, nil)
		}
		if err != nil {
			return nil, err
		}
		cut.chunks = append(cut.chunks, content)
	}
	if numbers.short || offset < 0 || offset > int64(len(summary)-len(noStatuses)) {
		return nil, errDamaged
	}
	cut.coarse = numbers.rest
	body, err := cut.restore(summary[:offset:offset])
	return append(body, summary[int(offset)+len(noStatuses):]...), err
}
