package report

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Format is the version of Puppet's report format that is written.
const Format = 12

// JSON returns the report as an agent sends it.
func (r *Report) JSON() ([]byte, error) { return appendJSON(nil, r.data()) }

// appendJSON writes a record entry by entry, so that the whole is never held as hashes.
func appendJSON(out []byte, v value.Value) (_ []byte, err error) {
	pairs := pairsOf(v)
	if len(pairs) == 0 {
		return json.Append(out, plain(v))
	}
	separator := byte('{')
	for _, p := range pairs {
		out, err = json.Append(append(out, separator), text(p.Key.String()))
		if err != nil {
			return nil, err
		}
		out, err = appendJSON(append(out, ':'), p.Value)
		if err != nil {
			return nil, err
		}
		separator = ','
	}
	return append(out, '}'), nil
}

// lazyStatus stands for a status's record until that is written, since the records of all would outweigh the run.
type lazyStatus struct{ *Status }

func (lazyStatus) Kind() value.Kind { return value.KindObject }
func (s lazyStatus) String() string { return s.data().String() }

// record is a hash that is only ever written out, so it needs no index.
type record []value.Pair

func (record) Kind() value.Kind { return value.KindObject }
func (r record) String() string { return plain(r).String() }

func (r record) with(name string, v value.Value) record {
	return append(r, value.Pair{Key: value.String(name), Value: v})
}

// data returns the report as plain data, all of whose text is UTF-8.
func (r *Report) data() record {
	logs := value.Array{}
	for _, entry := range r.Logs() {
		logs = append(logs, entry.Data())
	}
	statuses := make(record, 0, len(r.Statuses))
	for _, s := range r.Statuses {
		if !r.OmitUnchanged || s.Skipped || s.Failed || s.OutOfSync() > 0 {
			statuses = statuses.with(text(s.Resource.Label()).String(), lazyStatus{s})
		}
	}
	data := make(record, 0, 18).
		with("host", text(r.Host)).
		with("time", timestamp(r.Time)).
		with("configuration_version", plain(r.ConfigurationVersion)).
		with("transaction_uuid", optional(r.TransactionUUID)).
		with("report_format", value.Int(Format)).
		with("puppet_version", value.String(r.puppetVersion())).
		with("status", value.String(r.Outcome())).
		with("transaction_completed", value.Bool(r.Completed)).
		with("noop", value.Bool(r.Noop)).
		with("noop_pending", value.Bool(r.events(Noop) > 0)).
		with("environment", text(r.Environment)).
		with("logs", logs).
		with("metrics", r.metricsData()).
		with("resource_statuses", statuses).
		with("corrective_change", value.Bool(slices.ContainsFunc(r.Statuses, (*Status).Corrective)))
	if r.CatalogUUID != "" {
		data = data.with("catalog_uuid", text(r.CatalogUUID))
	}
	if r.CodeID != "" {
		data = data.with("code_id", text(r.CodeID))
	}
	if r.JobID != "" {
		data = data.with("job_id", text(r.JobID))
	}
	if r.ServerUsed != "" {
		data = data.with("server_used", text(r.ServerUsed))
	}
	return data.with("cached_catalog_status", value.String(cmp.Or(r.CachedCatalog, "not_used")))
}

func (r *Report) metricsData() *value.Hash {
	data := value.NewHash(4)
	for _, metric := range r.Metrics() {
		rows := value.Array{}
		for _, m := range metric.Measures {
			rows = append(rows, value.Array{text(m.Name), text(label(m.Name)), m.Value})
		}
		data.SetField(metric.Name, value.NewHash(3).
			SetField("name", text(metric.Name)).SetField("label", text(label(metric.Name))).SetField("values", rows))
	}
	return data
}

// Speaker returns the entry's source, which is "Puppet" for the program itself.
func (l Logged) Speaker() string {
	if l.Source == "" {
		return "Puppet"
	}
	return l.Source
}

// Data returns the entry as reports and JSON logs have it.
func (l Logged) Data() *value.Hash {
	return value.NewHash(7).
		SetField("level", value.String(l.Level.String())).
		SetField("message", text(l.Message)).
		SetField("source", text(l.Speaker())).
		SetField("tags", texts(append([]string{l.Level.String()}, l.Tags...))).
		SetField("time", timestamp(l.Time)).
		SetField("file", optional(l.Pos.File())).
		SetField("line", line(l.Pos))
}

func (s *Status) data() record {
	events := make(value.Array, len(s.Events))
	for i, e := range s.Events {
		events[i] = e.data()
	}
	var seconds value.Value = value.Undef
	if s.Evaluated {
		seconds = value.Float(s.EvaluationTime.Seconds())
	}
	return make(record, 0, 19).
		with("title", text(s.Resource.Title)).
		with("file", optional(s.Pos.File())).
		with("line", line(s.Pos)).
		with("resource", text(s.Resource.Label())).
		with("resource_type", text(s.Resource.Type)).
		with("provider_used", optional(s.Provider)).
		with("containment_path", texts(s.Path)).
		with("evaluation_time", seconds).
		with("tags", texts(s.Tags)).
		with("time", timestamp(s.Time)).
		with("failed", value.Bool(s.Failed)).
		with("failed_to_restart", value.Bool(s.FailedToRestart)).
		with("changed", value.Bool(s.Changed())).
		with("out_of_sync", value.Bool(s.OutOfSync() > 0)).
		with("skipped", value.Bool(s.Skipped)).
		with("change_count", value.Int(s.Count(Success))).
		with("out_of_sync_count", value.Int(s.OutOfSync())).
		with("events", events).
		with("corrective_change", value.Bool(s.Corrective()))
}

func (e *Event) data() record {
	return make(record, 0, 11).
		with("audited", value.Bool(e.Audited)).
		with("property", optional(e.Property)).
		with("previous_value", plain(e.Previous)).
		with("desired_value", plain(e.Desired)).
		with("historical_value", plain(e.Historical)).
		with("message", text(e.Message)).
		with("name", optional(e.Name)).
		with("status", value.String(e.Result)).
		with("time", timestamp(e.Time)).
		with("redacted", value.Bool(e.Redacted)).
		with("corrective_change", value.Bool(e.Corrective))
}

// plain returns v with all that JSON cannot hold turned into text.
func plain(v value.Value) value.Value {
	switch v := v.(type) {
	case nil:
		return value.Undef
	case value.Bool, value.Int:
		return v
	case value.Float:
		if x := float64(v); !math.IsNaN(x) && !math.IsInf(x, 0) {
			return v
		}
	case value.Array:
		out := make(value.Array, len(v))
		for i, item := range v {
			out[i] = plain(item)
		}
		return out
	case *value.Hash:
		return plain(record(v.Pairs()))
	case lazyStatus:
		return plain(v.data())
	case record:
		out := value.NewHash(len(v))
		for _, p := range v {
			out.Set(text(p.Key.String()), plain(p.Value))
		}
		return out
	}
	if v == value.Undef {
		return v
	}
	return text(v.String())
}

func text(s string) value.Value { return value.String(strings.ToValidUTF8(s, "\uFFFD")) }

func texts(items []string) value.Array {
	out := make(value.Array, len(items))
	for i, item := range items {
		out[i] = text(item)
	}
	return out
}

func optional(s string) value.Value {
	if s == "" {
		return value.Undef
	}
	return text(s)
}

func line(pos diag.Pos) value.Value {
	if pos.Line == 0 {
		return value.Undef
	}
	return value.Int(pos.Line)
}

func timestamp(t time.Time) value.Value {
	return value.String(t.Format("2006-01-02T15:04:05.000000000-07:00"))
}

func (r *Report) puppetVersion() string { return cmp.Or(r.PuppetVersion, settings.PuppetVersion) }
