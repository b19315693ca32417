package glance

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"bunraku/internal/download"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// session is a login to one cloud. It logs in again by itself rather than through
// gophercloud, which would resend an upload from the middle of its stream.
type session struct {
	credentials credentials
	provider    *gophercloud.ProviderClient
	retry       download.Policy
	// endpoint is Glance's, without the version.
	endpoint string
	// project is the login's own. A bare token has none.
	project tokens.Project
}

func openSession(ctx context.Context, c credentials, options download.Options) (*session, error) {
	options.TrustStore = cmp.Or(c["cacert"], options.TrustStore)
	client, err := download.New(options)
	if err != nil {
		return nil, err
	}
	s := &session{credentials: c, retry: cmp.Or(options.Retry, download.DefaultPolicy())}
	if s.provider, err = openstack.NewClient(cmp.Or(c.tokenEndpoint(), c["auth_url"])); err != nil {
		return nil, errors.New("the auth URL of the OpenStack credentials is not a URL")
	}
	s.provider.HTTPClient = http.Client{Transport: client.HTTP.Transport}
	if c.tokenEndpoint() != "" {
		s.provider.SetToken(c["token"])
		s.endpoint, s.project.ID = s.provider.IdentityBase, c["project_id"]
		return s, nil
	}
	return s, s.retry.Do(ctx, func() error { return s.logIn(ctx) })
}

func (s *session) logIn(ctx context.Context) error {
	identity := &gophercloud.ServiceClient{ProviderClient: s.provider, Endpoint: s.provider.IdentityBase + "v3/"}
	result := tokens.Create(ctx, identity, s.credentials.authOptions())
	if result.Err != nil {
		return fmt.Errorf("cannot log in at %s: %w", download.Redact(identity.Endpoint), s.explain(result.Err))
	}
	services, catalogErr := result.ExtractServiceCatalog()
	project, projectErr := result.ExtractProject()
	if err := errors.Join(catalogErr, projectErr, s.provider.SetTokenAndAuthResult(result)); err != nil {
		return fmt.Errorf("cannot read Keystone's answer: %w", err)
	}
	if project != nil {
		s.project = *project
	}
	return s.findEndpoint(services)
}

// findEndpoint refuses to guess between regions.
func (s *session) findEndpoint(services *tokens.ServiceCatalog) error {
	face := strings.TrimSuffix(cmp.Or(s.credentials.first("interface", "endpoint_type"), "public"), "URL")
	region := s.credentials["region_name"]
	var found []string
	for _, service := range services.Entries {
		for _, e := range service.Endpoints {
			if service.Type == "image" && e.Interface == face && (region == "" || region == e.Region || region == e.RegionID) {
				found = append(found, e.URL)
			}
		}
	}
	if len(found) == 0 || len(found) > 1 && region == "" {
		return fmt.Errorf("the cloud has %d %s image endpoints for the region %q; name a region that has one", len(found), face, region)
	}
	s.endpoint = strings.TrimSuffix(gophercloud.NormalizeURL(found[0]), "v2/")
	return nil
}

// refusal is an answer other than success.
type refusal struct {
	code   int
	reason string
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the server answered %d %s: %s", r.code, http.StatusText(r.code), r.reason), ": ")
}

func refusedWith(err error, code int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.code == code
}

// explain turns gophercloud's error into one without secrets, marked if it is worth a retry.
func (s *session) explain(err error) error {
	if answer, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		err = &refusal{answer.Actual, s.reason(answer.Body)}
		if download.TransientStatus(answer.Actual) {
			return download.Transient(err, download.RetryAfter(answer.ResponseHeader))
		}
		return err
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if _, cut := errors.AsType[net.Error](err); cut || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return download.Transient(err, 0)
	}
	return err
}

// reason returns the message of Glance's or Keystone's JSON error. An HTML page gives none.
func (s *session) reason(body []byte) string {
	parsed, _ := json.ParseString(string(body))
	fields, _ := parsed.(*value.Hash)
	if inner, _ := fields.Field("error"); inner.Kind() == value.KindHash {
		fields = inner.(*value.Hash)
	}
	message := strings.ReplaceAll(text(fields, "message"), "<br />", " ")
	secrets := value.SecretsOf(s.provider.Token(), s.credentials["password"], s.credentials["application_credential_secret"])
	return secrets.Scrub(strings.Join(strings.Fields(message), " "))
}

// send makes one attempt, and hands the answer's body to consume. If the token
// has expired it logs in again, and marks the error for a retry.
func (s *session) send(ctx context.Context, method, address, contentType string, body io.Reader, consume func(io.Reader) error) error {
	response, err := s.provider.Request(ctx, method, address, &gophercloud.RequestOpts{
		RawBody: body, KeepResponseBody: true, MoreHeaders: map[string]string{"Content-Type": cmp.Or(contentType, "application/json")},
		OkCodes: []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent},
	})
	if err == nil {
		defer response.Body.Close()
		err = consume(response.Body)
	}
	if err = s.explain(err); refusedWith(err, http.StatusUnauthorized) && s.credentials.tokenEndpoint() == "" {
		return cmp.Or(s.logIn(ctx), download.Transient(err, 0))
	}
	return err
}

// call makes a request with retries. content may be nil, and so may the result.
func (s *session) call(ctx context.Context, method, address string, content value.Value) (answer *value.Hash, err error) {
	var encoded []byte
	if content != nil {
		if encoded, err = json.Append(nil, content); err != nil {
			return nil, err
		}
	}
	contentType := ""
	if method == http.MethodPatch {
		contentType = "application/openstack-images-v2.1-json-patch"
	}
	err = s.retry.Do(ctx, func() error {
		return s.send(ctx, method, address, contentType, bytes.NewReader(encoded), func(body io.Reader) error {
			raw, err := io.ReadAll(body)
			if err != nil || len(raw) == 0 {
				return err
			}
			parsed, err := json.ParseString(string(raw))
			if err != nil {
				return errors.New("the server's answer is not JSON")
			}
			answer, _ = parsed.(*value.Hash)
			return nil
		})
	})
	return answer, err
}

func (s *session) imageURL(id string) string { return s.endpoint + "v2/images/" + url.PathEscape(id) }

func (s *session) projectID(ctx context.Context, name string) (string, error) {
	if name == s.project.Name {
		return s.project.ID, nil
	}
	answer, err := s.call(ctx, http.MethodGet, s.provider.IdentityBase+"v3/projects?name="+url.QueryEscape(name), nil)
	if err != nil {
		return "", fmt.Errorf("cannot look up the project %q: %w", name, err)
	}
	projects := objects(answer, "projects")
	if len(projects) != 1 {
		return "", fmt.Errorf("%d projects are named %q; give project_id", len(projects), name)
	}
	return text(projects[0], "id"), nil
}

func text(fields *value.Hash, name string) string {
	v, _ := fields.Field(name)
	return v.String()
}

func objects(fields *value.Hash, name string) []*value.Hash {
	var found []*value.Hash
	list, _ := fields.Field(name)
	for _, item := range value.Flatten(list) {
		if object, ok := item.(*value.Hash); ok {
			found = append(found, object)
		}
	}
	return found
}
