package forge

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/download"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value/datatype"
)

const (
	maxPages        = 200
	maxDownloadSize = 256 << 20
	bulkyFields     = "readme,changelog,license,reference,tasks,plans"
)

// Client speaks a Forge's v3 API.
type Client struct {
	base, groups string
	http         *download.Client
	log          diag.Logger
}

// NewClient returns a client of the Forge that the settings name.
func NewClient(s *settings.Settings, log diag.Logger) (*Client, error) {
	base := strings.TrimRight(s.String(setting.ModuleRepository), "/")
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("module_repository must be an http or https URL")
	}
	client, err := download.New(s.DownloadOptions())
	if err != nil {
		return nil, err
	}
	if key := s.String(setting.ForgeAuthorization); key != "" {
		client.HTTP.Transport = authorizing{client.HTTP.Transport, u, key}
	}
	return &Client{base: base, groups: strings.ReplaceAll(s.String(setting.ModuleGroups), "+", " "), http: client, log: log}, nil
}

// authorizing gives the key to the Forge, and not to where it redirects.
type authorizing struct {
	next  http.RoundTripper
	forge *url.URL
	key   string
}

func (a authorizing) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == a.forge.Scheme && r.URL.Host == a.forge.Host {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", a.key)
	}
	return a.next.RoundTrip(r)
}

// release is a version of a module that could be used: one on the Forge, one
// that is installed, or one that is unpacked already.
type release struct {
	*Metadata
	file      releaseFile
	installed *Module
	unpacked  string
}

type releaseFile struct {
	URI    string `json:"file_uri"`
	SHA256 string `json:"file_sha256"`
	MD5    string `json:"file_md5"`
	Module struct {
		DeprecatedAt string `json:"deprecated_at"`
	} `json:"module"`
}

type releasesPage struct {
	Pagination struct {
		Next string `json:"next"`
	} `json:"pagination"`
	// Results are decoded one by one, so that one malformed release does not hide the others.
	Results []json.RawMessage `json:"results"`
}

// get takes a path from the Forge's own answers too, and so lets none name another host.
func (c *Client) get(ctx context.Context, path string, consume func(*download.Response) error) error {
	if !strings.HasPrefix(path, "/") {
		return fmt.Errorf("the Forge gave the address %q, which is not a path", download.Redact(path))
	}
	return c.http.Get(ctx, c.base+strings.ReplaceAll(path, " ", "%20"), consume)
}

func (c *Client) releases(ctx context.Context, name Name) ([]*release, error) {
	query := url.Values{"module": {name.String()}, "sort_by": {"version"}, "limit": {"100"}, "exclude_fields": {bulkyFields}}
	if c.groups != "" {
		query.Set("module_groups", c.groups)
	}
	var releases []*release
	path := "/v3/releases?" + query.Encode()
	for range maxPages {
		var page releasesPage
		if err := c.get(ctx, path, func(r *download.Response) error { return decodeJSON(r.Body, &page) }); err != nil {
			return nil, fmt.Errorf("cannot list the releases of %s: %w", name, err)
		}
		for _, raw := range page.Results {
			if r, err := parseRelease(raw, name); err != nil {
				c.log.Log(diag.Entry{Level: diag.Warning, Message: fmt.Sprintf("Cannot consider a release of %s: %v", name, err)})
			} else {
				releases = append(releases, r)
			}
		}
		if path = page.Pagination.Next; path == "" {
			return releases, nil
		}
	}
	return nil, fmt.Errorf("the releases of %s fill more than %d pages", name, maxPages)
}

// release returns one version of a module or, given "", the newest that is no pre-release.
func (c *Client) release(ctx context.Context, name Name, version string) (*release, error) {
	if version != "" {
		// Unlike the list, this has releases that were withdrawn, which a Puppetfile may still name.
		var file releaseFile
		path := "/v3/releases/" + url.PathEscape(name.String()+"-"+version) + "?exclude_fields=" + bulkyFields
		err := c.get(ctx, path, func(r *download.Response) error { return decodeJSON(r.Body, &file) })
		if err == nil {
			metadata, err := metadataJSON{Name: name.key(), Version: version}.parse()
			return &release{Metadata: metadata, file: file}, err
		}
		if status, ok := errors.AsType[*download.StatusError](err); !ok || status.Code != http.StatusNotFound {
			return nil, err
		}
	}
	all, err := c.releases(ctx, name)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no releases of %s", download.Redact(c.base), name)
	}
	slices.SortStableFunc(all, func(a, b *release) int { return b.Version.Compare(a.Version) })
	wanted, err := datatype.ParseSemVerRange(cmp.Or(version, anyVersion))
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(r *release) bool { return wanted.Includes(r.Version) }); i >= 0 {
		return all[i], nil
	}
	return nil, fmt.Errorf("%s has no release %s; its newest is %s", name, wanted, all[0].Version)
}

func parseRelease(raw json.RawMessage, name Name) (*release, error) {
	var entry struct {
		releaseFile
		Metadata metadataJSON `json:"metadata"`
	}
	if err := json.Unmarshal(raw, &entry); err != nil {
		return nil, err
	}
	metadata, err := entry.Metadata.parse()
	if err != nil {
		return nil, fmt.Errorf("in %q, %w", entry.Metadata.Version, err)
	}
	if metadata.Name.key() != name.key() {
		return nil, fmt.Errorf("its metadata is that of %s", metadata)
	}
	return &release{Metadata: metadata, file: entry.releaseFile}, nil
}

// download saves a release's archive, and fails unless its checksum is the Forge's.
func (c *Client) download(ctx context.Context, r *release, path string) error {
	sum, expected := sha256.New(), r.file.SHA256
	if expected == "" {
		sum, expected = md5.New(), r.file.MD5
	}
	if expected == "" {
		return fmt.Errorf("the Forge gives no checksum for %s", r.Metadata)
	}
	err := c.get(ctx, r.file.URI, func(response *download.Response) error {
		sum.Reset()
		return saveArchive(path, response.Body, sum)
	})
	if err == nil && !strings.EqualFold(hex.EncodeToString(sum.Sum(nil)), expected) {
		return fmt.Errorf("Downloaded release for %s did not match expected checksum %q", r.Name, expected)
	}
	return err
}

// saveArchive writes a download to a file, and to sum.
func saveArchive(path string, body io.Reader, sum io.Writer) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.MultiWriter(file, sum), download.Bounded(body, maxDownloadSize, fmt.Errorf("the archive is larger than %d MiB", maxDownloadSize>>20)))
	return cmp.Or(err, file.Close())
}
