package resource

import "bunraku/internal/catalog"

// Reversible is a State that can say how to take a change back. The changes of
// any other are recorded as ones that cannot be.
type Reversible interface {
	// Reversal is called before Apply, and changes nothing.
	Reversal(change Change) (Reversal, error)
}

// Reversal says how to take one change back.
type Reversal struct {
	// Places are the files that the change may alter. They are put back as they are now.
	Places []Place
	// Back has the declarations that set the rest back, in the order to apply them.
	Back []*catalog.Resource
	// BackLast applies them after the files are put back, and not before.
	BackLast bool
	// Destroys says that Back removes something which may since have been given data.
	Destroys bool
	// Cached says that reading the resource again in this run may not show the change.
	Cached bool
	// Awaits says that Apply calls Run.AwaitRecord before it alters anything,
	// so that the record may reach the disk while the change is prepared.
	Awaits bool
	// Lost says what cannot be taken back, if anything.
	Lost string
}

// Extent is how much of a file a change may alter. Each takes in those before it.
type Extent uint8

// The extents. Their numbers are stored.
const (
	// Metadata is the owner, the mode and the extended attributes, or whether a folder exists.
	Metadata Extent = iota
	// Lines is a part of the content, of a file that keeps its inode.
	Lines
	// Content is all of it, and the kind of file.
	Content
	// Tree is also all that is beneath a folder.
	Tree
)

// Place is a path that a change may alter.
type Place struct {
	Path   string
	Extent Extent
	// Follow says that a link at the path is followed.
	Follow bool
}

// Edit returns the reversal of a change to a part of one file.
func Edit(path string) Reversal {
	return Reversal{Places: []Place{{Path: path, Extent: Lines, Follow: true}}}
}

// Rewriter is an Instance that can tell, before its turn, what it will do to one file.
type Rewriter interface {
	Path() string
	// WouldRewrite reports whether it is sure to create, replace or remove the file, if that is as given.
	WouldRewrite(exists bool, content []byte) bool
}

// RefreshGuard is a Refresher that a failed refresh may leave changed, as a service is left stopped.
type RefreshGuard interface {
	// BeforeRefresh returns a declaration of how it is, to apply before the refresh is repeated.
	BeforeRefresh() (*catalog.Resource, error)
}

// WithoutProperties returns a declaration that identifies the same resource, and manages nothing of it.
func (s *Schema) WithoutProperties(decl *catalog.Resource) *catalog.Resource {
	bare := &catalog.Resource{Type: decl.Type, Title: decl.Title, Kind: catalog.KindPrimitive}
	for _, p := range decl.Params {
		a := s.Attribute(p.Name)
		if p.Name == "name" || a != nil && !a.IsProperty() {
			bare.Set(p.Name, p.Value)
		}
	}
	return bare
}

// AvailabilityChecker is an Instance that needs something from outside, such as a version of a package.
type AvailabilityChecker interface {
	// CheckAvailable fails if that is known not to be had.
	CheckAvailable() error
}
