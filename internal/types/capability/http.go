package capability

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/download"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// HTTPSchema describes the type http.
func HTTPSchema() *resource.Schema {
	return schema("http", "A capability: a web service that a component exports. A node that consumes it waits until a GET, "+
		"with no proxy and no redirect, gets a wanted status. A module's type or define of this name replaces it.",
		resource.Attribute{Name: "host", Type: "String", Doc: "The name in the request and the certificate. The default is `ip`."},
		resource.Attribute{Name: "ip", Type: "String", Doc: "The address to connect to. The default is `host`."},
		resource.Attribute{Name: "port", Type: "Integer", Default: value.Int(80), Doc: "The service's TCP port."},
		resource.Attribute{Name: "ssl", Type: "Boolean", Default: value.Bool(false),
			Doc: "Whether to use HTTPS. The system's certificates are trusted, and those of the setting `ssl_trust_store`."},
		resource.Attribute{Name: "base_path", Type: "String", Default: value.String("/"), Doc: "The path to ask for."},
		resource.Attribute{Name: "status_codes", Type: "Variant[Integer, Array[Integer]]", Patterns: []string{`^[1-5][0-9][0-9]$`},
			Default: value.Int(http.StatusOK), Doc: "The statuses that count as an answer."},
	)
}

// NewHTTP returns the type for one run.
func NewHTTP(run *resource.Run) resource.Type {
	return &kind{run: run, schema: HTTPSchema(), read: func(d *resource.Declaration) (string, attempt) {
		host, ip, port := d.String("host"), d.String("ip"), port(d)
		if host == "" && ip == "" {
			d.Fail("host", "one of host and ip is needed")
		}
		base := url.URL{Scheme: "http", Host: net.JoinHostPort(cmp.Or(host, ip), port)}
		if d.Bool("ssl") {
			base.Scheme = "https"
		}
		w := web{
			run: run, url: base.String() + "/" + strings.TrimPrefix(d.String("base_path"), "/"),
			address: net.JoinHostPort(cmp.Or(ip, host), port), wanted: d.Strings("status_codes"),
		}
		if _, err := url.Parse(w.url); err != nil {
			d.Fail("base_path", "with the host, it makes no URL")
		}
		return download.Redact(w.url), w.ask
	}}
}

type web struct {
	run          *resource.Run
	url, address string
	wanted       []string
}

func (w web) ask(ctx context.Context) error {
	client, err := download.New(w.run.Settings.DownloadOptions())
	if err != nil {
		return err
	}
	transport := client.HTTP.Transport.(*http.Transport)
	transport.Proxy, transport.DisableKeepAlives = nil, true
	transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, w.address) }
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.url, nil)
	if err != nil {
		return errors.Unwrap(err) // without the URL, whose query may hold a token
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if !slices.Contains(w.wanted, strconv.Itoa(response.StatusCode)) {
		return fmt.Errorf("its status is %d, not %s", response.StatusCode, strings.Join(w.wanted, " or "))
	}
	return nil
}
