package record

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// CronSchema describes the cron type.
func CronSchema() *resource.Schema {
	const property = resource.Property
	const forms = " A list, a range such as `1-5` and a step such as `*/2` work too; `absent` is `*`."
	return &resource.Schema{
		Name: "cron",
		Doc: "Manages a job in a user's crontab, where a comment holds its name. " +
			"A time that is not declared stays as it is, and is `*` in a new job. It follows its user.",
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Doc: "The job's name."},
			ensureAttribute(),
			{Name: "command", Role: property, Doc: "The command, on one line. To cron, an unescaped `%` ends it."},
			{Name: "special", Role: property,
				Doc: "In place of the times: `reboot`, `hourly`, `daily`, `midnight`, `weekly`, `monthly`, `yearly`, `annually` or `absent`."},
			{Name: "minute", Role: property, Doc: "From 0 to 59." + forms},
			{Name: "hour", Role: property, Doc: "From 0 to 23." + forms},
			{Name: "weekday", Role: property, Doc: "From 0 to 7, both Sunday, or a day's name." + forms},
			{Name: "month", Role: property, Doc: "From 1 to 12, or a month's name." + forms},
			{Name: "monthday", Role: property, Doc: "From 1 to 31." + forms},
			{Name: "environment", Role: property,
				Doc: "`NAME=value` lines to write before the job, or `absent`. Cron applies them to every later job too."},
			{Name: "user", Role: property, Doc: "The user whose crontab has the job. The default is the one who runs bunraku."},
			{Name: "target", Role: property, Doc: "Another name for `user`."},
			providerAttribute(),
		},
		Providers: []resource.ProviderInfo{{Name: "crontab", Doc: "Users' crontabs, through the `crontab` command."}},
	}
}

// NewCron returns the cron type for one run.
func NewCron(run *resource.Run) resource.Type {
	nameless, declared := 0, declaredJobs{}
	return newKind(run, dialect{
		schema: CronSchema(), suitable: provider.Needs("crontab"), parse: declared.parse, render: renderJob, declare: declared.add,
		lists: append(timeFields(), "environment"), defining: []string{"command"},
		comparable: func(property string, items []string) []string {
			if property == "environment" {
				slices.Sort(items)
			}
			return items
		},
		stores: func() ([]store, error) { return allCrontabs(run) },
		nameFor: func(e *entry, _ string) string {
			nameless++
			return fmt.Sprintf("unmanaged:%s-%d", strings.Join(strings.Fields(e.fields.text("command", "")), "_"), nameless)
		},
		found: func(e *entry, user string) *catalog.Resource {
			decl := provider.Found("Cron", e.name)
			decl.Set("target", value.String(user))
			return decl
		},
		word: func(change *resource.Change) {
			if change.Property == "environment" {
				change.ToText = fields{"to": change.To}.text("to", ",")
			}
		},
	})
}

func timeFields() []string { return []string{"minute", "hour", "monthday", "month", "weekday"} }

func currentUser() string {
	name, _ := host.UserName(os.Getuid())
	return cmp.Or(name, strconv.Itoa(os.Getuid()))
}

type job struct{ *record }

// declaredJobs holds the run's jobs by name.
type declaredJobs map[string]*record

func (declared declaredJobs) add(r *record) resource.Instance {
	d := r.decl
	provider.DefaultEnsure(d)
	r.name = strings.TrimSpace(r.name)
	if d.Has("command") {
		r.want["command"] = value.String(strings.TrimSpace(d.String("command")))
	}
	wantSchedule(r)
	wantEnvironment(r)
	user := cmp.Or(d.String("target"), d.String("user"))
	if d.Has("user") && d.String("user") != user {
		d.Invalid("user and target name different crontabs, '%s' and '%s'", d.String("user"), user)
	} else if user == "" {
		user = currentUser()
	}
	delete(r.want, "user")
	delete(r.want, "target")
	r.places = func() ([]store, error) { return []store{crontab{provider.NewTools(r.of.run), user}}, nil }
	r.resembles = func(e *entry, target string) bool {
		return target == user && d.Has("command") && !slices.ContainsFunc(append(timeFields(), "special", "command"), func(p string) bool {
			return d.Has(p) && !slices.Equal(e.fields.list(p), r.want.list(p))
		})
	}
	r.seek = func(t *table) ([]*entry, error) {
		jobs := t.named(r.name)
		if !d.Has("command") && slices.ContainsFunc(jobs, func(e *entry) bool { return e.aside != "" }) {
			return nil, fmt.Errorf("cannot tell which job this is, as other lines follow '# %s%s' in the crontab of %s; "+
				"declare its command, or take those lines out", nameMark, r.name, user)
		}
		return jobs, nil
	}
	declared[r.name] = r
	return job{r}
}

func (j job) AutoRelations() ([]resource.Relation, error) {
	return provider.Requires("User", j.decl.String("user")), nil
}

func (j job) Read() (resource.State, error) { return j, j.locate() }

func (j job) Current(property string) (value.Value, error) {
	if property == "user" {
		property = "target"
	}
	return j.record.Current(property)
}

func wantSchedule(r *record) {
	d := r.decl
	special := cmp.Or(d.String("special"), "absent")
	if !slices.Contains(strings.Fields("reboot yearly annually monthly weekly daily midnight hourly absent"), special) {
		d.Fail("special", "Invalid special schedule %q", special)
	}
	r.excludes = map[string][]string{}
	for _, field := range timeFields() {
		if !d.Has(field) {
			continue
		}
		r.want[field], r.excludes[field] = wantedTimes(d, field), []string{"special"}
		if special != "absent" && r.want[field] != resource.Absent {
			d.Invalid("%s cannot specify both a special schedule and a value for %s", d.Resource.Ref().Label(), field)
		}
	}
}

func wantedTimes(d *resource.Declaration, field string) value.Value {
	times := d.Strings(field)
	if len(times) == 0 {
		d.Fail(field, "[] is not a valid %s", field)
	}
	for i, text := range times {
		if text == "*" || text == "absent" {
			return resource.Absent
		}
		var ok bool
		if times[i], ok = cronTime(field, text); !ok {
			d.Fail(field, "%s is not a valid %s", text, field)
		}
	}
	return value.Strings(times)
}

// cronTime returns one item of a time field as it is written: a name becomes its number.
func cronTime(field, text string) (string, bool) {
	number := func(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
	span, step, stepped := strings.Cut(text, "/")
	from, to, ranged := strings.Cut(span, "-")
	if stepped || ranged {
		return text, (!stepped || number(step)) && (span == "*" || number(from) && number(to))
	}
	lowest, highest, names := 0, 59, ""
	switch field {
	case "hour":
		highest = 23
	case "monthday":
		lowest, highest = 1, 31
	case "weekday":
		highest, names = 7, "sunday monday tuesday wednesday thursday friday saturday"
	case "month":
		lowest, highest, names = 1, 12, "january february march april may june july august september october november december"
	}
	for i, name := range strings.Fields(names) {
		if strings.EqualFold(text, name) || strings.EqualFold(text, name[:3]) {
			return strconv.Itoa(lowest + i), true
		}
	}
	n, err := strconv.Atoi(text)
	return text, err == nil && number(text) && lowest <= n && n <= highest
}

func wantEnvironment(r *record) {
	if !r.decl.Has("environment") {
		return
	}
	var settings []string
	for _, text := range r.decl.Strings("environment") {
		for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
			if isSetting(line) {
				settings = append(settings, line)
			} else if line != "absent" {
				r.decl.Fail("environment", "Invalid environment setting %q", text)
			}
		}
	}
	r.want["environment"] = resource.Absent
	if settings != nil {
		r.want["environment"] = value.Strings(settings)
	}
}
