package record

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bunraku/internal/server/rawjson"
)

const (
	// maxError bounds the first error that is kept beside a report, for lists.
	maxError = 2000
	// maxListed bounds the events, log entries and metrics that queries see of one report, and maxEventBytes
	// the text of those events, each of which repeats its resource's. The report itself is kept whole.
	maxListed, maxEventBytes = 100_000, 64 << 20
)

// Report is the report of one run. An empty text is one that the report lacks.
type Report struct {
	Stamp
	Type, Status, CachedCatalog                 string
	Version, PuppetVersion                      string
	TransactionUUID, CatalogUUID, CodeID, JobID string
	Noop, NoopPending, Corrective               bool
	Format                                      int64
	Start, End                                  time.Time
	// Error is the first error in the log.
	Error  string
	Events []Event
	// Body is the report as an agent sends it. Before, Statuses and After are
	// its three parts, of which the second is the value of resource_statuses.
	Body, Before, Statuses, After string

	eventBytes int
}

// Event is a change that a run made, tried or skipped.
type Event struct {
	Time                                                         time.Time
	Status, ResourceType, ResourceTitle, Property, Name, Message string
	// Old and New are JSON, and so is the array Path.
	Old, New, Path string
	File, Class    string
	Line           int64
	Corrective     bool
}

// ReadReport reads a report as an agent sends it. The stamp's node and environment, if it has none, are the report's.
// It takes what it can from any object, so that an odd field never costs a run its report. Even with an error, the result has the body.
func ReadReport(stamp Stamp, body string) (Report, error) {
	r := Report{Stamp: stamp, Type: "agent", Body: body, Before: body, Start: stamp.Received, End: stamp.Received}
	if err := rawjson.Check(body); err != nil {
		return r, err
	} else if !rawjson.IsObject(strings.TrimSpace(body)) {
		return r, errors.New("it is not a JSON object")
	}
	o, hosts := new(object), 0
	gjson.Parse(body).ForEach(func(key, member gjson.Result) bool {
		o.members = append(o.members, rawjson.Member{Key: key.Str, Value: member.Raw})
		if key.Str == "resource_statuses" && member.IsObject() {
			r.Before, r.Statuses, r.After = body[:member.Index], member.Raw, body[member.Index+len(member.Raw):]
		} else if strings.EqualFold(key.Str, "host") {
			hosts++
		}
		return true
	})
	if hosts > 1 {
		// A report processor might believe the other one.
		return r, errors.New("it names its host twice")
	}
	r.readHead(o)
	r.Node, r.Environment = cmp.Or(r.Node, o.text("host")), cmp.Or(r.Environment, o.text("environment"))
	r.Start = timeOr(o.text("time"), stamp.Received)
	r.End = r.Start.Add(runTime(o.raw("metrics")))
	r.Error = firstError(o.raw("logs"))
	for _, status := range rawjson.Members(r.Statuses) {
		// Nearly all are quiet, and are told without being parsed. Within a string these quotes would be escaped.
		if !strings.Contains(status, `"events":[]`) || !strings.Contains(status, `"skipped":false`) {
			r.readStatus(newObject(status))
		}
	}
	return r, nil
}

// readHead reads the fields that an agent's report and the command share.
func (r *Report) readHead(o *object) {
	r.Status, r.CachedCatalog = o.text("status"), o.text("cached_catalog_status")
	r.Version, r.PuppetVersion, r.Format = o.text("configuration_version"), o.text("puppet_version"), o.integer("report_format")
	r.TransactionUUID, r.CatalogUUID, r.CodeID, r.JobID = o.text("transaction_uuid"), o.text("catalog_uuid"), o.text("code_id"), o.text("job_id")
	r.Noop, r.NoopPending, r.Corrective = o.flag("noop"), o.flag("noop_pending"), o.flag("corrective_change")
}

func timeOr(text string, otherwise time.Time) time.Time {
	t, err := ParseTime(text)
	if err != nil {
		return otherwise
	}
	return t
}

func runTime(metrics string) time.Duration {
	for _, row := range rawjson.Members(rawjson.Dig(metrics, "time", "values")) {
		seconds, err := strconv.ParseFloat(rawjson.Dig(row, "2"), 64)
		if err == nil && rawjson.Dig(row, "0") == `"total"` {
			const century = 100 * 365 * 86400
			return time.Duration(min(max(seconds, 0), century) * float64(time.Second))
		}
	}
	return 0
}

func firstError(logs string) string {
	for _, entry := range rawjson.Members(logs) {
		if !slices.Contains([]string{`"err"`, `"crit"`, `"alert"`, `"emerg"`}, rawjson.Dig(entry, "level")) {
			continue
		}
		message, source := textOf(rawjson.Dig(entry, "message")), textOf(rawjson.Dig(entry, "source"))
		if source != "" && source != "Puppet" {
			message = source + ": " + message
		}
		return ShortError(message)
	}
	return ""
}

// ShortError returns as much of an error as is kept for lists.
func ShortError(message string) string { return rawjson.Clean(message[:min(len(message), maxError)]) }

// readStatus adds one resource's events. One that was skipped has an event that says so.
func (r *Report) readStatus(o *object) {
	resource := Event{
		Time: timeOr(o.text("time"), r.Start), ResourceType: o.text("resource_type"), ResourceTitle: o.text("title"),
		File: o.text("file"), Line: o.integer("line"), Path: "[]", Old: "null", New: "null",
	}
	if rawjson.IsArray(o.raw("containment_path")) {
		resource.Path = o.texts("containment_path")
	}
	for _, container := range flatten(nil, resource.Path) {
		if container != "" && !strings.Contains(container, "[") {
			resource.Class = container
		}
	}
	before := len(r.Events)
	for _, text := range rawjson.Members(o.raw("events")) {
		item, e := newObject(text), resource
		e.Time, e.Status, e.Corrective = timeOr(item.text("time"), resource.Time), item.text("status"), item.flag("corrective_change")
		e.Property, e.Name, e.Message = item.text("property"), item.text("name"), item.text("message")
		e.Old, e.New = r.eventValue(item.raw("previous_value")), r.eventValue(item.raw("desired_value"))
		if !r.addEvent(e) {
			return
		}
	}
	if len(r.Events) == before && o.flag("skipped") {
		resource.Status = "skipped"
		r.addEvent(resource)
	}
}

// addEvent reports whether there was room for the event.
func (r *Report) addEvent(e Event) bool {
	r.eventBytes += len(e.ResourceType) + len(e.ResourceTitle) + len(e.File) + 2*len(e.Path) + len(e.Message) + len(e.Old) + len(e.New)
	fits := len(r.Events) < maxListed && r.eventBytes <= maxEventBytes
	if fits {
		r.Events = append(r.Events, e)
	}
	return fits
}

// eventValue makes an agent's value a string, as Puppet does on the way to PuppetDB.
func (r *Report) eventValue(text string) string {
	plain := redacting.Append(nil, text)
	if r.Origin != Own {
		return string(plain)
	}
	return string(rawjson.AppendString(nil, rawjson.Text(string(plain))))
}

// Logs returns a report's log as PuppetDB has it. Summary is its body, with or without the statuses.
func Logs(summary string) string {
	var entries []string
	for _, text := range rawjson.Members(rawjson.Dig(strings.TrimSpace(summary), "logs")) {
		o := newObject(text)
		entry := new(writer).optional("file", o.text("file")).number("line", o.integer("line")).raw("tags", o.texts("tags")).
			text("time", o.text("time")).text("level", o.text("level")).text("source", o.text("source")).text("message", o.text("message"))
		entries = append(entries, entry.String())
		if len(entries) == maxListed {
			break
		}
	}
	return array(entries)
}

// Metrics is Logs, for the metrics.
func Metrics(summary string) string {
	var entries []string
	for category, group := range rawjson.Members(rawjson.Dig(strings.TrimSpace(summary), "metrics")) {
		for _, row := range rawjson.Members(rawjson.Dig(group, "values")) {
			number := rawjson.Dig(row, "2")
			if rawjson.Kind(number) == "number" && len(entries) < maxListed {
				entries = append(entries, new(writer).text("name", textOf(rawjson.Dig(row, "0"))).raw("value", number).text("category", category[:min(len(category), maxKey)]).String())
			}
		}
	}
	return array(entries)
}
