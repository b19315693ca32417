package record

import (
	"cmp"
	"slices"
	"time"

	"bunraku/internal/server/rawjson"
)

// ParseReport reads the body of store_report. It is kept as an agent would have sent it, so that all reports read alike.
func ParseReport(body string, received time.Time) (Report, error) {
	o := parseObject(body)
	stamp := o.stamp(received)
	new(Report).readHead(o)
	o.name("status")
	if len(o.text("job_id")) > maxName {
		o.fail("its job_id is over %d bytes", maxName)
	}
	start, end := o.time("start_time"), o.time("end_time")
	w := new(writer).text("host", stamp.Node).text("time", start.Format(time.RFC3339Nano))
	w.copy(o, "configuration_version", "transaction_uuid", "report_format", "puppet_version", "status", "noop", "noop_pending", "environment",
		"corrective_change", "catalog_uuid", "code_id", "job_id", "cached_catalog_status")
	logs := o.optional("logs", "array")
	o.each("logs", logs, func(*object) {})
	w.copy(o, "logs").raw("metrics", groupMetrics(o)).raw("resource_statuses", statusesOf(o))
	if o.err != nil {
		return Report{}, o.err
	}
	r, err := ReadReport(stamp, w.String())
	r.End, r.Type = end, cmp.Or(o.text("type"), r.Type)
	return r, err
}

// copy adds some fields of an object under the same names.
func (w *writer) copy(o *object, keys ...string) *writer {
	for _, key := range keys {
		w.copyAs(key, o, key)
	}
	return w
}

func (w *writer) copyAs(key string, o *object, from string) *writer {
	w.out = rawjson.Style{}.Append(w.raw(key, "").out, o.raw(from))
	return w
}

// groupMetrics turns a command's list of metrics into an agent's groups.
func groupMetrics(o *object) string {
	var categories []string
	rows := map[string][]string{}
	o.each("metrics", o.optional("metrics", "array"), func(item *object) {
		category, name := item.name("category"), item.typed("name", "string")
		if rows[category] == nil {
			categories = append(categories, category)
		}
		rows[category] = append(rows[category], array([]string{name, name, item.typed("value", "number")}))
	})
	var groups writer
	for _, category := range categories {
		groups.raw(category, new(writer).text("name", category).text("label", category).raw("values", array(rows[category])).String())
	}
	return groups.String()
}

// statusesOf turns a command's list of resources into an agent's resource_statuses.
func statusesOf(o *object) string {
	var statuses writer
	o.each("resources", o.typed("resources", "array"), func(resource *object) {
		label := resource.name("resource_type") + "[" + textOf(resource.typed("resource_title", "string")) + "]"
		resource.time("timestamp")
		resource.integer("line")
		resource.texts("containment_path")
		var events []string
		resource.each("events", resource.optional("events", "array"), func(item *object) {
			item.time("timestamp")
			if !slices.Contains([]string{"success", "failure", "noop", "skipped", "audit"}, item.text("status")) {
				item.fail("%.100q is not an event's status", item.text("status"))
			}
			event := new(writer).copy(item, "property", "message", "name", "status", "corrective_change").
				copyAs("previous_value", item, "old_value").copyAs("desired_value", item, "new_value").copyAs("time", item, "timestamp")
			events = append(events, event.String())
		})
		status := new(writer).copyAs("title", resource, "resource_title").text("resource", label).
			copy(resource, "resource_type", "file", "line", "containment_path", "corrective_change").
			copyAs("time", resource, "timestamp").flag("skipped", resource.flag("skipped")).raw("events", array(events))
		statuses.raw(label, status.String())
	})
	return statuses.String()
}

// Command returns the report as store_report, which has only the resources with events.
func (r Report) Command() Command {
	var resources []string
	for rest := r.Events; len(rest) > 0; {
		first := rest[0]
		count := slices.IndexFunc(rest, func(e Event) bool {
			return e.ResourceType != first.ResourceType || e.ResourceTitle != first.ResourceTitle
		})
		if count < 0 {
			count = len(rest)
		}
		resources = append(resources, resourceOf(rest[:count]))
		rest = rest[count:]
	}
	body := new(writer).stamp(r.Stamp).text("puppet_version", r.PuppetVersion).number("report_format", r.Format).text("configuration_version", r.Version).
		time("start_time", r.Start).time("end_time", r.End).text("status", r.Status).optional("cached_catalog_status", r.CachedCatalog).
		optional("transaction_uuid", r.TransactionUUID).optional("catalog_uuid", r.CatalogUUID).optional("code_id", r.CodeID).optional("job_id", r.JobID).
		flag("noop", r.Noop).flag("noop_pending", r.NoopPending).flag("corrective_change", r.Corrective).
		raw("logs", Logs(r.Body)).raw("metrics", Metrics(r.Body)).raw("resources", array(resources))
	return Command{StoreReport, ReportVersion, r.Stamp, body.end()}
}

// resourceOf writes the events of one resource.
func resourceOf(events []Event) string {
	var items []string
	for _, e := range events {
		if e.Status != "skipped" {
			item := new(writer).text("status", e.Status).time("timestamp", e.Time).optional("name", e.Name).optional("property", e.Property).
				raw("old_value", e.Old).raw("new_value", e.New).flag("corrective_change", e.Corrective).optional("message", e.Message)
			items = append(items, item.String())
		}
	}
	first := events[0]
	corrective := slices.ContainsFunc(events, func(e Event) bool { return e.Corrective })
	return new(writer).flag("skipped", len(items) == 0).time("timestamp", first.Time).text("resource_type", first.ResourceType).
		text("resource_title", first.ResourceTitle).optional("file", first.File).number("line", first.Line).
		raw("containment_path", first.Path).flag("corrective_change", corrective).raw("events", array(items)).String()
}
