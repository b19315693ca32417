package facts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// unknownFacts is the fact that maps each metadata fact that this machine may have,
// but that was not obtained, to the reason. It lets a server refuse code that reads one.
const unknownFacts = "bunraku_unknown_facts"

const (
	metadataTimeout     = 10 * time.Second
	maxMetadataBytes    = 4 << 20
	maxMetadataRequests = 2000
	// azureAssetTag is the chassis of every virtual machine in Azure.
	azureAssetTag = "7783-7084-3265-9085-8269-3286-77"
)

func isMetadataFact(name string) bool {
	return name == "ec2_metadata" || name == "ec2_userdata" || name == "gce" || name == "az_metadata"
}

// metadataConfig says whether the cloud's metadata service is asked.
type metadataConfig struct {
	ctx context.Context
	// chosen is whether the setting cloud_metadata is set, and on is its value.
	chosen, on bool
	url        string
	blocked    []string
}

// cloudOf returns the cloud that the firmware names, or "".
func cloudOf(m *machine) string {
	switch {
	case m.dmi("sys_vendor") == "Amazon EC2" || strings.Contains(m.dmi("bios_version"), "amazon"):
		return "aws"
	case m.dmi("product_name") == "Google Compute Engine":
		return "gce"
	case m.dmi("chassis_asset_tag") == azureAssetTag:
		return "azure"
	case strings.HasPrefix(m.dmi("product_name"), "OpenStack"):
		return "openstack"
	}
	return ""
}

func cloudGroup() group {
	return group{names: "cloud", resolve: func(m *machine, facts, _ fields) {
		cloud := cloudOf(m)
		if cloud != "openstack" { // which Facter has no name for
			facts.nested("cloud", newFields().text("provider", cloud))
		}
	}}
}

func metadataGroup() group {
	return group{names: "ec2_metadata ec2_userdata gce az_metadata " + unknownFacts, resolve: resolveMetadata}
}

func resolveMetadata(m *machine, facts, _ fields) {
	config, cloud := m.metadata, cloudOf(m)
	names, ask := []string{"ec2_metadata", "ec2_userdata"}, (*metadataClient).ec2
	switch cloud {
	case "gce":
		names, ask = []string{"gce"}, (*metadataClient).gce
	case "azure":
		names, ask = []string{"az_metadata"}, (*metadataClient).azure
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(config.blocked, name) })
	// Other providers offer EC2's service too, and only the user can say that this is one.
	if len(names) == 0 || !config.on && (config.chosen || cloud == "") {
		return
	}
	reason := "this machine is in a cloud, and the setting cloud_metadata is not set there. " +
		"Set it to true to ask the cloud's metadata service, or to false to leave the fact undefined"
	if config.on {
		err := withMetadataClient(config, func(c *metadataClient) error { return ask(c, facts) })
		if err == nil || cloud == "" {
			return
		}
		reason = "the metadata service, which the setting cloud_metadata turns on, failed: " + err.Error()
	}
	unknown := newFields()
	for _, name := range names {
		unknown.text(name, reason)
	}
	facts.nested(unknownFacts, unknown)
}

// metadataClient asks one service. It uses no proxy and follows no redirect,
// since only that service may see its token or give its answers.
type metadataClient struct {
	ctx      context.Context
	base     string
	http     *http.Client
	header   http.Header
	requests int
}

var errNoSuchMetadata = errors.New("404 Not Found")

func withMetadataClient(config metadataConfig, use func(*metadataClient) error) error {
	ctx, cancel := context.WithTimeout(config.ctx, metadataTimeout)
	defer cancel()
	transport := &http.Transport{DialContext: (&net.Dialer{Timeout: time.Second}).DialContext}
	defer transport.CloseIdleConnections()
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return use(&metadataClient{ctx: ctx, base: strings.TrimSuffix(config.url, "/"), http: client, header: http.Header{}})
}

func (c *metadataClient) request(method, path string) (string, error) {
	c.requests++
	if c.requests > maxMetadataRequests {
		return "", fmt.Errorf("it has more than %d entries", maxMetadataRequests)
	}
	request, err := http.NewRequestWithContext(c.ctx, method, c.base+path, nil)
	if err != nil {
		return "", err
	}
	request.Header = c.header.Clone()
	response, err := c.http.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMetadataBytes+1))
	switch {
	case response.StatusCode == http.StatusNotFound:
		err = errNoSuchMetadata
	case response.StatusCode != http.StatusOK:
		err = errors.New(response.Status)
	case len(body) > maxMetadataBytes:
		err = fmt.Errorf("the answer has more than %d bytes", maxMetadataBytes)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return string(body), nil
}

// optional returns "" for what the service does not have.
func (c *metadataClient) optional(path string) (string, error) {
	text, err := c.request(http.MethodGet, path)
	if errors.Is(err, errNoSuchMetadata) {
		return "", nil
	}
	return strings.TrimSpace(text), err
}

func (c *metadataClient) document(path string) (*value.Hash, error) {
	text, err := c.request(http.MethodGet, path)
	if err != nil {
		return nil, err
	}
	// Google's ids do not all fit an Integer.
	reader := json.Reader{BigInt: func(digits string) value.Value { return value.String(digits) }}
	parsed, err := reader.Parse(&diag.Source{Name: path, Text: text})
	if err != nil {
		return nil, err
	}
	hash, ok := plain(parsed).(*value.Hash)
	if !ok {
		return nil, fmt.Errorf("%s is not a JSON object", path)
	}
	return hash, nil
}

func (c *metadataClient) ec2(facts fields) error {
	c.header.Set("X-aws-ec2-metadata-token-ttl-seconds", "100")
	// A service without tokens refuses this, and answers the rest.
	token, err := c.request(http.MethodPut, "/latest/api/token")
	clear(c.header)
	if err == nil {
		c.header.Set("X-aws-ec2-metadata-token", token)
	}
	tree, err := c.ec2Folder("/latest/meta-data/")
	if err != nil {
		return err
	} else if tree.Len() == 0 {
		return errors.New("/latest/meta-data/ is empty")
	}
	userdata, err := c.optional("/latest/user-data/")
	if err == nil {
		facts.nested("ec2_metadata", tree).text("ec2_userdata", userdata)
	}
	return err
}

// ec2Folder reads a listing and all beneath it, but for the machine's credentials.
func (c *metadataClient) ec2Folder(path string) (fields, error) {
	folder := newFields()
	listing, err := c.optional(path)
	if err != nil {
		return folder, err
	}
	for line := range strings.Lines(listing) {
		entry := strings.TrimSpace(line)
		// Keys are listed as "0=name", and found under "0/".
		index, _, numbered := strings.Cut(entry, "=")
		if numbered && strings.Trim(index, "0123456789") == "" {
			entry = index + "/"
		}
		name, isFolder := strings.CutSuffix(entry, "/")
		if name == "" || name == "security-credentials" {
			continue
		}
		v, err := c.ec2Entry(path+url.PathEscape(name), isFolder)
		if err != nil {
			return folder, err
		}
		folder.set(name, v)
	}
	return folder, nil
}

func (c *metadataClient) ec2Entry(path string, isFolder bool) (value.Value, error) {
	if isFolder {
		folder, err := c.ec2Folder(path + "/")
		return folder.Hash, err
	}
	text, err := c.optional(path)
	return value.String(text), err
}

func (c *metadataClient) azure(facts fields) error {
	c.header.Set("Metadata", "true")
	document, err := c.document("/metadata/instance?api-version=2020-09-01")
	if err == nil {
		facts.set("az_metadata", document)
	}
	return err
}

// gce shortens resource paths to their names, and splits lists of keys, as Facter does.
func (c *metadataClient) gce(facts fields) error {
	c.header.Set("Metadata-Flavor", "Google")
	document, err := c.document("/computeMetadata/v1/?recursive=true&alt=json")
	if err != nil {
		return err
	}
	lastPart := func(text string) value.Value { return value.String(text[strings.LastIndexByte(text, '/')+1:]) }
	lines := func(text string) value.Value { return value.Strings(strings.Split(strings.TrimSpace(text), "\n")) }
	rewrite(dig(document, "instance"), lastPart, "image", "machineType", "zone")
	rewrite(dig(document, "instance", "attributes"), lines, "sshKeys", "ssh-keys")
	rewrite(dig(document, "project", "attributes"), lines, "sshKeys", "ssh-keys")
	interfaces, _ := dig(document, "instance", "networkInterfaces").(value.Array)
	if len(interfaces) > 0 {
		rewrite(interfaces[0], lastPart, "network")
	}
	facts.set("gce", document)
	return nil
}

// rewrite changes those of some entries of a hash that are text.
func rewrite(in value.Value, change func(string) value.Value, names ...string) {
	for _, name := range names {
		text, ok := dig(in, name).(value.String)
		if ok {
			in.(*value.Hash).SetField(name, change(string(text)))
		}
	}
}
