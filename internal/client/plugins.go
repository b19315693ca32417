package client

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/fileset"
	"bunraku/internal/types/file/source"
)

// HasEnvironment reports whether the server knows the environment.
func (f Files) HasEnvironment(ctx context.Context) (bool, error) {
	list, err := f.Search(ctx, f.client.settings.String(setting.PluginSource), source.Query{Checksum: checksum.SHA256})
	return len(list) > 0, err
}

// Mirror makes a folder hold what a mount does, and nothing else. Files are
// executable only with keepModes, and where the server's are. Nothing outside
// the folder is touched: links in it are removed, never followed.
func (f Files) Mirror(ctx context.Context, uri, dir string, keepModes bool) error {
	list, err := f.Search(ctx, uri, source.Query{Checksum: checksum.SHA256, Walk: fileset.Options{
		Depth: fileset.Unlimited, FollowLinks: true, MaxFiles: -1, Ignore: strings.Fields(f.client.settings.String(setting.PluginsIgnore)),
	}})
	if err != nil {
		return err
	}
	if len(list) == 0 {
		return fmt.Errorf("Could not retrieve information from environment %s source(s) %s", f.environment, uri)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := f.purge(dir, list); err != nil {
		return err
	}
	var files []*source.Metadata
	for _, entry := range list {
		switch entry.Type {
		case "directory":
			err = os.MkdirAll(filepath.Join(dir, entry.Relative), 0o755)
		case "file":
			files = append(files, entry)
		default:
			logf(f.client.log, diag.Warning, "Skipping %s, which is a %s on the server", entry.URI, entry.Type)
		}
		if err != nil {
			return err
		}
	}
	return inParallel(ctx, files, func(ctx context.Context, entry *source.Metadata) error {
		mode := uint32(0o644)
		if keepModes {
			mode = entry.Permissions.Mode&0o755 | 0o400
		}
		return f.update(ctx, entry, filepath.Join(dir, entry.Relative), mode)
	})
}

// purge leaves only the plain files and folders that the listing has as such.
func (f Files) purge(dir string, list []*source.Metadata) error {
	wanted := make(map[string]string, len(list))
	for _, entry := range list {
		wanted[entry.Relative] = entry.Type
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || entry.IsDir() && wanted[name] == "directory" || entry.Type().IsRegular() && wanted[name] == "file" {
			return err
		}
		path := filepath.Join(dir, name)
		if err := host.RemoveTree(path); err != nil {
			return err
		}
		f.client.log.Log(diag.Entry{Level: diag.Notice, Source: "/File[" + path + "]/ensure", Message: "removed"})
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

func (f Files) update(ctx context.Context, entry *source.Metadata, path string, mode uint32) error {
	if !entry.Sum.Kind.IsDigest() {
		return fmt.Errorf("the server gave no digest of %s", entry.URI)
	}
	old, err := entry.Sum.Kind.OfFile(path)
	if err == nil && old.Satisfies(entry.Sum) {
		if info, err := os.Lstat(path); err == nil && uint32(info.Mode().Perm()) == mode {
			return nil
		}
		return host.Chmod(path, mode)
	}
	property, message := "ensure", fmt.Sprintf("defined content as '%s'", entry.Sum)
	if err == nil {
		property, message = "content", fmt.Sprintf("content changed '%s' to '%s'", old, entry.Sum)
	}
	err = f.Read(ctx, entry.URI, func(content io.Reader, _ int64) error {
		return host.Write(path, host.WriteOptions{Mode: &mode}, func(w io.Writer) error { return copyVerified(w, content, entry.Sum) })
	})
	if err != nil {
		return fmt.Errorf("cannot sync %s: %w", entry.URI, err)
	}
	f.client.log.Log(diag.Entry{Level: diag.Notice, Source: "/File[" + path + "]/" + property, Message: message})
	return nil
}

// inParallel stops at the first error.
func inParallel(ctx context.Context, files []*source.Metadata, work func(context.Context, *source.Metadata) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var workers sync.WaitGroup
	for first := range connections {
		workers.Go(func() {
			for i := first; i < len(files) && ctx.Err() == nil; i += connections {
				if err := work(ctx, files[i]); err != nil {
					fail(err)
				}
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}
