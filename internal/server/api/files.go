package api

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"bunraku/internal/server/code"
	"bunraku/internal/server/files"
	"bunraku/internal/server/store"
	"bunraku/internal/types/file/checksum"
)

// withMounts runs work on the files of a call's environment, perhaps more than once.
func (a *API) withMounts(c *call, work func(*code.Deployment, files.Mounts, files.Query) error) error {
	if err := a.readForm(c, smallBody); err != nil {
		return err
	}
	if err := a.checkMount(c); err != nil {
		return err
	}
	query, err := files.ParseQuery(c.params)
	if err != nil {
		return err
	}
	with := a.Environments.WithOneFile
	if c.endpoint == "file_metadatas" {
		with = a.Environments.With
	}
	return with(c.ctx, c.environment, func(d *code.Deployment) error {
		return work(d, files.Mounts{Settings: a.Settings, Environment: d.Site.Environment, Node: c.node}, query)
	})
}

func (a *API) metadata(c *call) error {
	var described files.Metadata
	err := a.withMounts(c, func(_ *code.Deployment, mounts files.Mounts, query files.Query) (err error) {
		described, err = mounts.Describe(c.key, query)
		return err
	})
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, described)
}

// listing keeps the listings of plugins, which every run asks for and which digest every plugin.
func (a *API) listing(c *call) error {
	var body []byte
	err := a.withMounts(c, func(d *code.Deployment, mounts files.Mounts, query files.Query) error {
		key := fmt.Sprint(c.packs(), c.key, "?", c.params.Encode())
		if body = d.Listing(key); body != nil {
			return nil
		}
		list, err := mounts.List(c.key, query)
		if err != nil {
			return err
		}
		if body, err = json.Marshal(list); err != nil {
			return err
		}
		if body = c.pack(body); files.IsPluginMount(c.key) {
			d.KeepListing(key, body)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.sendPacked(plainJSON, body)
}

func (a *API) content(c *call) error {
	var file *os.File
	defer func() { _ = file.Close() }()
	err := a.withMounts(c, func(_ *code.Deployment, mounts files.Mounts, _ files.Query) (err error) {
		_ = file.Close() // that of an earlier try, or nil
		file, err = mounts.Open(c.key)
		return err
	})
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	c.begin(http.StatusOK, octets, info.Size())
	_, err = io.CopyN(c, file, info.Size())
	return err
}

// bucketSum reads a key such as "sha256/HEX//etc/motd". The path is not kept.
func (c *call) bucketSum() (checksum.Sum, error) {
	kind, rest, _ := strings.Cut(c.key, "/")
	digits, _, _ := strings.Cut(rest, "/")
	sum, ok := checksum.Parse("{" + kind + "}" + digits)
	if !ok || !sum.Valid() || strings.HasSuffix(kind, "lite") {
		return sum, badRequest("the path must start with a checksum's type and value")
	}
	return sum, nil
}

func (a *API) backup(c *call) error {
	sum, err := c.bucketSum()
	if err != nil {
		return err
	}
	content, err := c.body(c.maxBody)
	if err != nil {
		return err
	}
	if actual := sum.Kind.Of(string(content)); actual != sum {
		return badRequest("the content's checksum is %s, not %s", actual, sum)
	}
	if err := a.Store.Backup(c.ctx, sum.String(), content); err != nil {
		return err
	}
	return c.send(http.StatusOK, octets, nil)
}

func (a *API) restore(c *call) error {
	if err := a.readForm(c, smallBody); err != nil {
		return err
	}
	if c.params.Has("diff_with") || c.params.Has("list_all") {
		return unsupported("listing or comparing backups")(c)
	}
	sum, err := c.bucketSum()
	if err != nil {
		return err
	}
	var content []byte
	if c.r.Method != http.MethodHead {
		content, err = a.Store.Restore(c.ctx, sum.String())
	} else if kept, failure := a.Store.HasBackup(c.ctx, sum.String()); failure != nil {
		err = failure
	} else if !kept {
		err = store.ErrNotFound
	}
	if err == nil {
		err = c.hold(int64(len(content)))
	}
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, octets, content)
}
