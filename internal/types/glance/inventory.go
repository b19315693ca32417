package glance

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/download"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// image is one of Glance's, with its fields as the API gives them.
type image struct{ *value.Hash }

func (i image) text(field string) string { return text(i.Hash, field) }

// hasData is false for what is being made, or was left half made.
func (i image) hasData() bool {
	return i.text("status") == "active" || i.text("status") == "deactivated"
}

// cloud is the type within one run.
type cloud struct {
	run     *resource.Run
	schema  *resource.Schema
	options download.Options
	session *session
	// listings has the images that are shown, under false, and the hidden ones, under true.
	listings map[bool][]image
	// failure is why the cloud could not be read. It stands until something changes the machine.
	failure  error
	failedAt uint64
}

// New returns the type for one run.
func New(run *resource.Run) resource.Type {
	return &cloud{run: run, schema: Schema(), options: run.Settings.DownloadOptions(), listings: map[bool][]image{}}
}

func (c *cloud) Schema() *resource.Schema { return c.schema }

func (c *cloud) images(hidden bool) ([]image, error) {
	if listed, ok := c.listings[hidden]; ok {
		return listed, nil
	}
	if c.failure != nil && c.failedAt == c.run.Epoch() {
		return nil, c.failure
	}
	listed, err := c.fetch(hidden)
	if c.failure, c.failedAt = err, c.run.Epoch(); err == nil {
		c.listings[hidden] = listed
	}
	return listed, err
}

func (c *cloud) fetch(hidden bool) ([]image, error) {
	if c.session == nil {
		found, err := machinePlaces().find()
		if err != nil {
			return nil, err
		}
		opened, err := openSession(c.run.Context, found, c.options)
		if err != nil {
			return nil, err
		}
		c.session = opened
	}
	var listed []image
	next, seen := "/v2/images?limit=1000", map[string]bool{}
	if hidden {
		next += "&os_hidden=true"
	}
	for next != "" {
		page, err := c.session.call(c.run.Context, http.MethodGet, c.session.endpoint+strings.TrimPrefix(next, "/"), nil)
		if _, isList := page.Field("images"); err == nil && (!isList || seen[next]) {
			err = errors.New("the answer is not the next page of a list of images")
		}
		if err != nil {
			return nil, fmt.Errorf("cannot list the images: %w", err)
		}
		for _, fields := range objects(page, "images") {
			listed = append(listed, image{fields})
		}
		seen[next], next = true, text(page, "next")
	}
	return listed, nil
}

// find returns the image that a declaration means, or one with a nil Hash.
// Hidden images are listed only for a name that the others lack.
func (c *cloud) find(name, id string) (image, error) {
	for _, hidden := range []bool{false, true} {
		all, err := c.images(hidden)
		if err != nil {
			return image{}, err
		}
		named := slices.DeleteFunc(slices.Clone(all), func(i image) bool { return i.text("name") != name })
		if at := slices.IndexFunc(named, func(i image) bool { return i.text("id") == id }); at >= 0 {
			return named[at], nil
		}
		if len(named) == 1 {
			return named[0], nil
		}
		if len(named) > 1 {
			return image{}, ambiguous(name, named)
		}
	}
	return image{}, nil
}

func ambiguous(name string, images []image) error {
	var lines []string
	for _, i := range images {
		lines = append(lines, fmt.Sprintf("%s (%s, of project %s)", i.text("id"), i.text("status"), i.text("owner")))
	}
	return fmt.Errorf("%d images are named %q; give the id of one, or remove the others: %s", len(images), name, strings.Join(lines, ", "))
}

// List returns the images of every project that the login sees.
func (c *cloud) List() ([]*catalog.Resource, error) {
	all, err := c.images(false)
	uses := map[string]int{}
	for _, i := range all {
		uses[i.text("name")]++
	}
	var decls []*catalog.Resource
	for _, i := range all {
		decl := &catalog.Resource{Type: "Glance_image", Title: i.text("name"), Kind: catalog.KindPrimitive}
		if decl.Title == "" || uses[decl.Title] > 1 {
			decl.Set("name", value.String(decl.Title))
			decl.Title = titleWithID(decl.Title, i.text("id"))
		}
		decl.Set("id", value.String(i.text("id")))
		decls = append(decls, decl)
	}
	return decls, err
}

// Purgeable spares other projects' images, protected ones, and one that shares
// its name with a declared image.
func (d *declared) Purgeable(*catalog.Resource) (bool, error) {
	found, err := d.cloud.find(d.String("name"), d.String("id"))
	if err != nil {
		return false, err
	}
	own := d.cloud.session.project.ID
	if own == "" {
		return false, errors.New("cannot purge with a token whose project is unknown; set OS_PROJECT_ID")
	}
	namesake, named := d.cloud.run.Catalog.Find(value.Ref{Type: "Glance_image", Title: d.String("name")})
	return found.text("owner") == own && found.text("protected") != "true" && (!named || namesake.Instance == d), nil
}
