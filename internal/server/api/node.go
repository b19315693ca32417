package api

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"bunraku/internal/diag"
	"bunraku/internal/server/catalogs"
	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

const maxJobID = 255

// Engine returns a logger for what Puppet code and the compiler say. Their
// notice is the log's info, and their info its debug.
func Engine(log *slog.Logger) diag.Logger {
	return diag.LoggerFunc(func(e diag.Entry) {
		write := log.Error
		switch e.Level {
		case diag.Debug, diag.Info:
			write = log.Debug
		case diag.Notice:
			write = log.Info
		case diag.Warning:
			write = log.Warn
		}
		if e.Source == "" {
			write(e.Message)
		} else {
			write(e.Message, "source", e.Source)
		}
	})
}

func (a *API) catalog(c *call) error {
	// The body comes first, so that a slow sender holds no place.
	if err := a.readForm(c, c.maxBody); err != nil {
		return err
	}
	spare := a.spareCatalog()
	encoded, err := a.compile(c, *spare)
	if err != nil {
		return err
	}
	*spare = encoded
	defer a.sentCatalogs.Put(spare)
	switch {
	case c.accepts(richJSON):
		return c.sendPacked(richJSON, c.pack(encoded))
	case bytes.Contains(encoded, []byte(`{"__ptype":`)):
		return failure{http.StatusNotAcceptable, "the catalog has rich data, such as Deferred or Binary, and the agent does not accept " + richJSON}
	}
	return c.sendPacked(plainJSON, c.pack(encoded))
}

// spareCatalog returns the memory of a catalog that has been sent, or a nil slice.
func (a *API) spareCatalog() *[]byte {
	spare, _ := a.sentCatalogs.Get().(*[]byte)
	if spare == nil {
		return new([]byte)
	}
	return spare
}

func (a *API) compile(c *call, spare []byte) ([]byte, error) {
	if err := a.Catalogs.Queue.Enter(); err != nil {
		return nil, err
	}
	defer a.Catalogs.Queue.Leave()
	facts, err := c.formFacts()
	if err != nil {
		return nil, err
	}
	return a.Catalogs.Compile(c.ctx, catalogs.Request{
		Node: c.node, Certificate: c.cert, Environment: c.environment, Facts: facts, JobID: c.params.Get("job_uuid"),
		TransactionUUID: c.params.Get("transaction_uuid"), Spare: spare,
		CheckEnvironment: c.params.Get("check_environment") == "true", Log: Engine(a.Log.With("node", c.node)),
	})
}

// formFacts returns nil if the form has none.
func (c *call) formFacts() (*value.Hash, error) {
	if !c.params.Has("facts") {
		return nil, nil
	}
	if format := c.params.Get("facts_format"); format != plainJSON && format != "pson" {
		return nil, badRequest("Unsupported facts format %.100q", format)
	}
	text, err := url.QueryUnescape(c.params.Get("facts")) // agents encode them twice
	if err != nil {
		return nil, badRequest("cannot read the facts: %v", err)
	}
	return c.parseFacts(text)
}

func (c *call) parseFacts(text string) (*value.Hash, error) {
	// A fact too large for an Integer must not cost a node its catalog.
	reader := json.Reader{BigInt: func(digits string) value.Value { return value.String(digits) }}
	parsed, err := reader.Parse(&diag.Source{Text: text})
	if err != nil {
		return nil, badRequest("cannot read the facts: %v", err)
	}
	document, _ := parsed.(*value.Hash)
	name, _ := document.Field("name")
	values, _ := document.Field("values")
	facts, ok := values.(*value.Hash)
	if !ok {
		return nil, badRequest("the facts must be an object with a name and values")
	}
	if name.String() != c.node {
		return nil, badRequest("these are the facts of %.300q, not of %s", name.String(), c.node)
	}
	return facts, nil
}

func (a *API) node(c *call) error {
	if err := a.Catalogs.Queue.Enter(); err != nil { // the classifier is a process
		return err
	}
	defer a.Catalogs.Queue.Leave()
	class, err := a.Catalogs.Classify(c.ctx, c.node, c.environment)
	if err != nil {
		return err
	}
	names := class.Classes
	for _, declared := range class.Declared {
		names = append(names, declared.Name)
	}
	environment := value.String(class.Environment)
	body, err := json.Append(nil, value.NewHash(4).SetField("name", value.String(c.node)).SetField("environment", environment).
		SetField("classes", value.Strings(names)).SetField("parameters", class.Parameters.Clone().SetField("environment", environment)))
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, plainJSON, body)
}

func (a *API) facts(c *call) error {
	body, err := c.body(c.maxBody)
	if err != nil {
		return err
	}
	facts, err := c.parseFacts(string(body))
	if err != nil {
		return err
	}
	if err := a.Catalogs.SaveFacts(c.ctx, catalogs.Request{Node: c.node, Certificate: c.cert, Environment: c.environment, Facts: facts}); err != nil {
		return err
	}
	return c.send(http.StatusOK, plainJSON, []byte("null"))
}

// isUnfit reports whether a character is a control, or stands for a NUL that was replaced.
func isUnfit(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }

func (a *API) report(c *call) error {
	body, err := c.body(c.maxBody)
	if err != nil {
		return err
	}
	now := a.Catalogs.Now()
	report, err := record.ReadReport(record.Stamp{Environment: c.environment, Producer: a.Settings.String(setting.Certname), Produced: now, Received: now}, string(body))
	switch {
	case err != nil:
		return badRequest("the body is not the JSON expected: %v", err)
	case report.Node != c.node:
		return badRequest("this is the report of %.300q, not of %s", report.Node, c.node)
	case !slices.Contains([]string{"changed", "unchanged", "failed"}, report.Status):
		return badRequest("a report's status must be changed, unchanged or failed, not %.100q", report.Status)
	case len(report.JobID) > maxJobID || strings.ContainsFunc(report.JobID, isUnfit):
		return badRequest("a report's job_id must be at most %d bytes, without control characters", maxJobID)
	}
	processors := slices.DeleteFunc(append([]string{}, a.Settings.List(setting.Reports)...), func(name string) bool { return name == "none" })
	if slices.Contains(processors, "store") || slices.Contains(processors, "puppetdb") {
		if _, err := a.Store.SaveReport(c.ctx, report); err != nil {
			return err
		}
	}
	if err := a.Processors.Accept(c.ctx, store.Delivery{Node: c.node, Environment: c.environment, Received: now, Body: body}); err != nil {
		return err
	}
	a.metrics.reports.WithLabelValues(report.Status).Inc()
	return sendJSON(c, http.StatusOK, processors)
}
