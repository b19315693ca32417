package queryapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
	"bunraku/internal/value"
)

// Version is that of the PuppetDB whose answers this API gives. Clients choose their requests by it.
const Version = "7.12.1"

// population is the domain of the metrics that count the fleet.
const population = "puppetlabs.puppetdb.population"

// Meta is the Handler of MetaPath.
func (s *Service) Meta(_ context.Context, r Request) (Reply, error) {
	switch r.Path {
	case "/version":
		return replyWith(http.StatusOK, map[string]string{"version": Version})
	case "/server-time":
		return replyWith(http.StatusOK, map[string]string{"server_time": record.FormatTime(time.Now())})
	}
	return refuse(unknown{"the path", MetaPath + r.Path}, "")
}

// Status returns the body of PuppetDB's own status, which scripts wait on.
func Status(state string) []byte {
	return fmt.Appendf(nil, `{"service_name":"puppetdb-status","service_version":%q,"service_status_version":1,"detail_level":"info","state":%q,"active_alerts":[],`+
		`"status":{"maintenance_mode?":false,"queue_depth":0,"read_db_up?":%[3]t,"write_db_up?":%[3]t,"write_dbs_up?":%[3]t}}`, Version, state, state == "running")
}

// Metrics is the Handler of MetricsPath. It answers in Jolokia's form.
func (s *Service) Metrics(ctx context.Context, r Request) (Reply, error) {
	path, _ := url.PathUnescape(r.Path) // what cannot be read names no metric
	if path == "/list" {
		return jolokia(`{"` + population + `":{"name=num-nodes":{},"name=num-resources":{},"name=avg-resources-per-node":{}}}`), nil
	}
	// Jolokia lets a "!" stand before any mark.
	name := strings.TrimPrefix(strings.ReplaceAll(path, "!", ""), "/read/"+population+":name=")
	var count float64
	var err error
	switch name {
	case "num-nodes", "num-resources":
		count, err = s.count(ctx, strings.TrimPrefix(name, "num-"))
	case "avg-resources-per-node":
		count, err = s.resourcesPerNode(ctx)
	default:
		err = unknown{"the metric", path}
	}
	if err != nil {
		return refuse(err, "")
	}
	return jolokia(`{"Value":` + strconv.FormatFloat(count, 'f', -1, 64) + "}"), nil
}

func jolokia(content string) Reply {
	return Reply{Status: http.StatusOK, ContentType: jsonType, Body: fmt.Appendf(nil, `{"status":200,"timestamp":%d,"value":%s}`, time.Now().Unix(), content)}
}

func (s *Service) count(ctx context.Context, entity string) (float64, error) {
	rows, err := s.Ask(ctx, value.String(entity+"[count()] {}"), false)
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(rawjson.Dig(string(rows), "0", "count"), 64)
}

func (s *Service) resourcesPerNode(ctx context.Context) (float64, error) {
	nodes, err := s.count(ctx, "nodes")
	if err != nil || nodes == 0 {
		return 0, err
	}
	resources, err := s.count(ctx, "resources")
	return resources / nodes, err
}
