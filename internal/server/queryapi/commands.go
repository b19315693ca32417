package queryapi

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/host"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
)

// versions has the oldest and newest version of each command that is taken. The older ones only lack some fields.
var versions = map[string][2]int{
	record.ReplaceFacts:   {4, record.FactsVersion},
	record.ReplaceCatalog: {6, record.CatalogVersion},
	record.StoreReport:    {6, record.ReportVersion},
	record.DeactivateNode: {3, record.DeactivationVersion},
}

// Command is the Handler of CommandPath. It answers once the command is durable, so there is never a queue to wait for.
func (s *Service) Command(ctx context.Context, r Request) (Reply, error) {
	command, err := readCommand(r)
	if err != nil {
		return refuse(err, "")
	}
	stamp, save, err := s.parse(command)
	if err != nil {
		return refuse(badRequest("the body of %s is refused: %v", command.Name, err), "")
	} else if command.Node != "" && command.Node != stamp.Node {
		return refuse(badRequest("the parameter certname is %.300q, but the body's is %q", command.Node, stamp.Node), "")
	}
	err = save(ctx)
	if err == nil && s.PuppetDB != nil && !r.Relayed {
		command.Stamp = stamp
		err = s.PuppetDB.Submit(ctx, command)
	}
	if err != nil {
		return Reply{}, err
	}
	answer := `{"uuid":"` + host.NewUUID() + `"`
	if r.Params.Has("secondsToWaitForCompletion") {
		answer += `,"processed":true,"timed_out":false`
	}
	return Reply{Status: http.StatusOK, ContentType: jsonType, Body: []byte(answer + "}")}, nil
}

// readCommand reads the parameters or, in the older form that has none, the fields around the body's "payload".
func readCommand(r Request) (record.Command, error) {
	command := record.Command{Name: r.Params.Get("command"), Stamp: record.Stamp{Node: r.Params.Get("certname")}, Body: r.Body}
	version := r.Params.Get("version")
	if command.Name == "" {
		text := strings.TrimSpace(string(r.Body))
		if rawjson.Check(text) != nil || rawjson.Dig(text, "payload") == "" {
			return command, badRequest("a command needs the parameters command, version and certname")
		}
		command.Name, version, command.Body = rawjson.Text(rawjson.Dig(text, "command")), rawjson.Dig(text, "version"), []byte(rawjson.Dig(text, "payload"))
	} else if command.Node == "" {
		return command, badRequest("the parameter certname is missing")
	}
	command.Name = strings.ReplaceAll(command.Name, " ", "_")
	taken, known := versions[command.Name]
	command.Version, _ = strconv.Atoi(version) // 0 is no command's version
	switch {
	case !known:
		return command, badRequest("there is no command %.100q; there are deactivate_node, replace_catalog, replace_facts and store_report", command.Name)
	case command.Version < taken[0] || command.Version > taken[1]:
		return command, badRequest("the version of %s must be from %d to %d, not %.100q", command.Name, taken[0], taken[1], version)
	}
	return command, nil
}

// parse reads a command's body, and returns the function that stores it.
func (s *Service) parse(command record.Command) (record.Stamp, func(context.Context) error, error) {
	body, now := string(command.Body), time.Now()
	switch command.Name {
	case record.ReplaceFacts:
		facts, err := record.ParseFacts(body, now)
		return facts.Stamp, func(ctx context.Context) error { return s.Store.SaveFacts(ctx, facts) }, err
	case record.ReplaceCatalog:
		catalog, err := record.ParseCatalog(body, now)
		return catalog.Stamp, func(ctx context.Context) error { return s.Store.SaveCatalog(ctx, catalog) }, err
	case record.StoreReport:
		report, err := record.ParseReport(body, now)
		return report.Stamp, func(ctx context.Context) error {
			_, err := s.Store.SaveReport(ctx, report)
			return err
		}, err
	}
	stamp, err := record.ParseDeactivation(body, now)
	return stamp, func(ctx context.Context) error { return s.Store.SaveDeactivation(ctx, stamp) }, err
}
