package record

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

const (
	fstabFile  = "/etc/fstab"
	mountsFile = "/proc/self/mounts"
)

// The values of a mount's ensure. A ghost is mounted, but not in the file.
const (
	defined   = value.String("defined")
	mounted   = value.String("mounted")
	unmounted = value.String("unmounted")
	ghost     = value.String("ghost")
)

// MountSchema describes the mount type.
func MountSchema() *resource.Schema {
	const property = resource.Property
	return &resource.Schema{
		Name: "mount",
		Doc: "Manages a line of `/etc/fstab`, and whether it is mounted. A change or a refresh remounts it; a new device or type is mounted anew. " +
			"It follows the mounts above it, and comes before the files beneath it.",
		SelfRefresh: true,
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Doc: "The mount point. Swap, whose lines share `none` or `swap`, is known by its device."},
			{Name: "ensure", Role: property, Values: strings.Fields("defined unmounted absent mounted"),
				Aliases: map[string]string{"present": "defined"},
				Doc:     "`mounted` or `unmounted`; `defined` (or `present`) for the line alone; `absent` for neither line nor mount."},
			{Name: "device", Role: property, Doc: "What is mounted: a device, `LABEL=`, `UUID=` or a remote path."},
			{Name: "blockdevice", Role: property, Doc: "The device to check, on Solaris. It has no effect here."},
			{Name: "fstype", Role: property, Doc: "The type of the file system."},
			{Name: "options", Role: property, Doc: "The mount options, as an array or with commas between them. A new line without any gets `defaults`."},
			{Name: "pass", Role: property, Doc: "The turn in which fsck checks the file system. The default is 0, for never."},
			{Name: "atboot", Role: property, Type: "Boolean", Doc: "Whether Solaris mounts it at boot. It has no effect here."},
			{Name: "dump", Role: property, Patterns: []string{"(0|1)"}, Doc: "1 if dump backs the file system up. The default is 0."},
			targetAttribute(fstabFile),
			{Name: "remounts", Values: []string{"true", "false"}, Default: value.Bool(true),
				Doc: "Whether `mount -o remount` works. If not, a refresh unmounts, then mounts."},
			providerAttribute(),
		},
		Providers: []resource.ProviderInfo{{Name: "parsed", Features: []string{"refreshable"}, Doc: "Linux's fstab, `mount` and `umount`."}},
	}
}

// mountType also lists what is mounted without a line.
type mountType struct {
	*kind
	shared *mounts
}

// NewMount returns the mount type for one run.
func NewMount(run *resource.Run) resource.Type {
	shared := &mounts{run: run}
	declare := func(r *record) resource.Instance { return declareMount(r, shared) }
	return mountType{shared: shared, kind: newKind(run, dialect{
		schema: MountSchema(), defaultFile: fstabFile, parse: byLine(parseFstab), render: renderFstab, declare: declare,
		lists: []string{"options"}, defining: []string{"device"},
		suitable: func() error {
			_, err := os.Stat(mountsFile)
			return errors.Join(err, provider.Needs("mount", "umount")())
		},
	})}
}

func (t mountType) List() ([]*catalog.Resource, error) {
	found, err := t.kind.List()
	if err != nil {
		return nil, err
	}
	points, err := t.shared.points()
	listed := map[string]bool{}
	for _, decl := range found {
		listed[decl.Title] = true
	}
	for _, point := range points {
		if !listed[point] {
			listed[point] = true
			found = append(found, provider.Found("Mount", point))
		}
	}
	return found, err
}

type mount struct {
	*record
	shared *mounts
	// active says that it was mounted when read, and owed that Flush must mount it.
	active, owed bool
	// replaced says that Flush has just mounted it anew, which leaves nothing to refresh.
	replaced bool
}

func declareMount(r *record, shared *mounts) resource.Instance {
	d := r.decl
	r.name = mountPoint(unescapeField(r.name))
	provider.RefuseOption(d, "name")
	d.Bool("atboot")
	for _, property := range []string{"blockdevice", "fstype", "options", "pass", "dump"} {
		for _, text := range d.Strings(property) {
			if hasSpace(text) {
				d.Fail(property, "%s must not contain whitespace: %s", property, text)
			} else if text == "" && (property == "fstype" || property == "options") {
				d.Fail(property, "%s must not be an empty string", property)
			}
		}
	}
	if d.Has("device") {
		r.want["device"] = value.String(unescapeField(d.String("device")))
	}
	if len(d.Strings("options")) > 1 {
		r.want["options"] = value.String(strings.Join(d.Strings("options"), ","))
	}
	for _, property := range []string{"pass", "dump"} {
		if !d.Has(property) && len(d.Managed()) > 0 {
			r.want[property] = value.Int(0)
		}
	}
	delete(r.want, "blockdevice")
	delete(r.want, "atboot")
	m := &mount{record: r, shared: shared}
	r.seek = m.lines
	return m
}

// isSharedPoint reports whether a mount point is the placeholder that any number of lines may have.
func isSharedPoint(name string) bool { return name == "none" || name == "swap" }

// lines returns the mount's lines. One that only remounts adds to another, and is left alone.
func (m *mount) lines(t *table) ([]*entry, error) {
	device := m.want.text("device", "")
	isSwap := isSharedPoint(m.name) || m.want.text("fstype", "") == "swap"
	if isSwap && device != "" {
		return t.matching(func(e *entry) bool {
			if e.name == m.name && !isSharedPoint(m.name) {
				return true
			}
			return (e.name == m.name || e.fields.text("fstype", "") == "swap") && sameDevice(e.fields.text("device", ""), device)
		}), nil
	}
	lines := t.named(m.name)
	if isSharedPoint(m.name) && len(lines) > 1 && !m.unwanted() && len(m.want) > 0 {
		return nil, fmt.Errorf("%d lines of %s have the mount point %s; declare the device of the one that is meant",
			len(lines), t.store.target(), m.name)
	}
	if len(lines) > 1 && !m.unwanted() {
		lines = slices.DeleteFunc(slices.Clone(lines), func(e *entry) bool { return slices.Contains(optionsOf(e.fields), "remount") })
	}
	return lines, nil
}

func (m *mount) AutoRelations() ([]resource.Relation, error) {
	var relations []resource.Relation
	for dir := m.name; filepath.IsAbs(dir) && dir != "/"; {
		dir = filepath.Dir(dir)
		relations = append(relations, provider.Requires("Mount", dir)...)
	}
	for _, file := range m.shared.filesBeneath(m.name) {
		relations = append(relations, resource.Relation{Kind: resource.Before, Target: file})
	}
	return relations, nil
}

func (m *mount) isMounted() (bool, error) {
	points, err := m.shared.points()
	if err != nil || slices.Contains(points, m.name) {
		return err == nil, err
	}
	// The kernel knows a mount point by its real path.
	resolved, unresolved := filepath.EvalSymlinks(m.name)
	return unresolved == nil && slices.Contains(points, resolved), nil
}

func (m *mount) Read() (state resource.State, err error) {
	if err = m.locate(); err == nil {
		m.active, err = m.isMounted()
	}
	return m, err
}

func (m *mount) Current(property string) (value.Value, error) {
	switch {
	case property != "ensure" && m.Exists():
		return m.record.Current(property)
	case property != "ensure" || !m.Exists() && !m.active:
		return resource.Absent, nil
	case !m.Exists():
		return ghost, nil
	case m.active:
		return mounted, nil
	}
	return unmounted, nil
}

func (m *mount) Compare(property string) (*resource.Change, error) {
	if property != "ensure" {
		return m.record.Compare(property)
	}
	from, _ := m.Current(property)
	to := value.String(m.decl.String("ensure"))
	inSync := from == to || to == "" || to == defined && m.Exists()
	if inSync && m.repeats > 0 {
		return m.repeatsChange(cmp.Or(to, defined)), nil
	} else if inSync {
		return nil, m.checkInPlace()
	}
	change := &resource.Change{Property: property, From: from, To: to, Event: "mount_changed"}
	if from == resource.Absent {
		change.Message = "defined 'ensure' as " + value.Inspect(to)
	}
	switch to {
	case resource.Absent:
		change.Message, change.Event = "undefined 'ensure' from "+value.Inspect(from), "mount_deleted"
	case mounted:
		change.Event = "mount_mounted"
	}
	return change, nil
}

func (m *mount) Apply(change resource.Change) error {
	if change.Property != "ensure" {
		return m.record.Apply(change)
	}
	if m.active && (change.To == resource.Absent || change.To == unmounted) {
		if err := m.tools().Do("umount", m.name); err != nil {
			return err
		}
	}
	if change.To == resource.Absent {
		m.removed = m.Exists()
	} else {
		m.stageAll()
	}
	m.owed = change.To == mounted && !m.active
	return nil
}

func (m *mount) Flush() error {
	if m.mustReplace() {
		return m.replace()
	}
	if err := m.record.Flush(); err != nil || !m.owed {
		return err
	}
	m.owed = false
	return m.mount()
}

// tools hide what mount prints if the line holds a secret, such as a share's password.
// A signal does not stop them, as it could come between an unmount and the mount.
func (m *mount) tools() provider.Tools {
	return provider.NewTools(m.of.run).Uninterrupted().Hiding(m.decl, "device", "options")
}

func (m *mount) mount(options ...string) error {
	target := cmp.Or(m.decl.String("target"), m.of.defaultFile)
	if target != fstabFile {
		options = append(options, "--fstab", target)
	}
	return m.tools().Do(slices.Concat([]string{"mount"}, options, []string{m.name})...)
}

// Refresh remounts what is mounted.
func (m *mount) Refresh() error {
	active, err := m.isMounted()
	if !active || m.replaced || m.decl.String("fstype") == "swap" {
		return err
	}
	m.ctx.Log(diag.Info, "", "Remounting")
	if m.decl.Bool("remounts") {
		return m.mount("-o", "remount")
	}
	if err := m.tools().Do("umount", m.name); err != nil {
		return err
	}
	return m.mount()
}
