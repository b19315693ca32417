package undo

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// restoration puts one path back. It is its own type, instance and state, and goes by the name File in the log.
type restoration struct {
	run    *Run
	action *Action
	path   string
	want   *Image
	now    *Image
	noop   bool
}

func restoreTask(run *Run, a *Action) *Task {
	decl := &catalog.Resource{Type: "File", Title: string(a.Path), Kind: catalog.KindPrimitive, Tags: []string{"file"}}
	return &Task{Decl: decl, Type: &restoration{run: run, action: a, path: string(a.Path), want: a.Before}, action: a}
}

func (*restoration) Schema() *resource.Schema { return &resource.Schema{Name: "file"} }

func (r *restoration) Declare(ctx resource.Context, _ *catalog.Resource) (resource.Instance, error) {
	r.noop = ctx.Noop()
	return r, nil
}

func (r *restoration) Name() string { return r.path }
func (r *restoration) Exists() bool { return r.now.Kind != absent }

func (r *restoration) Read() (state resource.State, err error) {
	if !r.noop && isRealFolder(filepath.Dir(r.path)) {
		// The run may have been killed while it wrote this file.
		if err := host.RestoreInterrupted(r.path); err != nil {
			return nil, err
		}
		host.ClearAbandoned(r.path)
	}
	salt := ""
	if r.want.Sum != "" {
		salt = r.run.Salt
	}
	r.now, err = lookDirectly(r.path, salt)
	return r, err
}

func (*restoration) Managed() []string {
	return []string{"ensure", "content", "target", "owner", "group", "mode", "attributes"}
}

func (r *restoration) Current(property string) (value.Value, error) {
	return r.now.shown(property), nil
}

func (i *Image) shown(property string) value.Value {
	switch property {
	case "ensure":
		return value.String(i.Kind)
	case "content":
		return value.String(fmt.Sprintf("%d bytes", i.Size))
	case "target":
		return value.String(i.Target)
	case "owner":
		return value.Int(i.UID)
	case "group":
		return value.Int(i.GID)
	case "mode":
		return value.String(fmt.Sprintf("%04o", i.Mode))
	}
	return value.String(fmt.Sprintf("%d extended attributes", len(i.Attributes)))
}

func (r *restoration) Compare(property string) (*resource.Change, error) {
	if !slices.Contains(r.want.differences(r.now), property) {
		return nil, nil
	}
	change := &resource.Change{From: r.now.shown(property), To: r.want.shown(property)}
	if property == "content" || property == "attributes" {
		change.ToText = fmt.Sprintf("as before run %d (%s)", r.run.ID, change.To)
		change.Message = "restored " + change.ToText
	}
	if property == "ensure" && !r.Exists() {
		change.Message = "restored"
	}
	return change, nil
}

// Reversal lets an undo be undone.
func (r *restoration) Reversal(change resource.Change) (resource.Reversal, error) {
	place := resource.Place{Path: r.path}
	switch change.Property {
	case "content":
		place.Extent = min(r.action.Extent, resource.Content)
	case "ensure", "target":
		place.Extent = resource.Content
	}
	return resource.Reversal{Places: []resource.Place{place}}, nil
}

func (r *restoration) Apply(change resource.Change) error {
	if dir := filepath.Dir(r.path); !isRealFolder(dir) {
		return fmt.Errorf("the folder %s has gone, or is now a link", dir)
	}
	if slices.Contains([]string{"ensure", "content", "target"}, change.Property) {
		if err := r.replace(); err != nil || r.want.Kind == absent {
			return err
		}
	}
	return host.SetMetadata(r.path, r.want.UID, r.want.GID, r.want.Mode, r.want.Attributes)
}

func (r *restoration) replace() error {
	// A file or a link takes the place of another at one stroke.
	replaceable := r.now.Kind != directory && (r.want.Kind == regular || r.want.Kind == link)
	if r.Exists() && !replaceable {
		// This removes a folder only if it is empty.
		if err := os.Remove(r.path); err != nil {
			return fmt.Errorf("cannot remove %s: %w", r.path, host.Cause(err))
		}
	}
	switch r.want.Kind {
	case regular:
		return r.write()
	case link:
		return host.Symlink(string(r.want.Target), r.path)
	case directory:
		if err := os.Mkdir(r.path, 0o700); err != nil {
			return err
		}
	case special:
		return fmt.Errorf("cannot make %s again: %w", r.path, syscall.ENOTSUP)
	}
	return host.SyncDir(filepath.Dir(r.path))
}

func (r *restoration) write() error {
	record, err := os.Open(r.run.path)
	if err != nil {
		return err
	}
	defer record.Close()
	opts := host.WriteOptions{Mode: &r.want.Mode, UID: &r.want.UID, GID: &r.want.GID, InPlace: r.action.Extent == resource.Lines}
	err = host.Write(r.path, opts, func(w io.Writer) error {
		sum, err := sumOf(io.TeeReader(io.NewSectionReader(record, r.action.offset, r.action.Stored), w), r.run.Salt)
		if err == nil && sum != r.want.Sum {
			err = errors.New("the recorded content is damaged")
		}
		return err
	})
	if err != nil || r.Exists() {
		return err
	}
	// Only a file that was gone gets its old time. To systemd and to make, one that is rewritten must look new.
	return os.Chtimes(r.path, time.Time{}, time.Unix(0, r.want.Modified))
}
