package setting

// Key names a setting of any kind. Lookup gives one for a name that comes from a user.
type Key interface {
	Setting() *Definition
}

// Setting implements Key.
func (d *Definition) Setting() *Definition { return d }

// TextKey names a setting of the kind Text or Path.
type TextKey struct{ *Definition }

// BoolKey names a Boolean setting.
type BoolKey struct{ *Definition }

// IntKey names an Integer setting.
type IntKey struct{ *Definition }

// DurationKey names a Duration setting.
type DurationKey struct{ *Definition }

// ListKey names a List or PathList setting.
type ListKey struct{ *Definition }

func text(d Definition) TextKey         { return TextKey{declare(Text, d)} }
func path(d Definition) TextKey         { return TextKey{declare(Path, d)} }
func boolean(d Definition) BoolKey      { return BoolKey{declare(Boolean, d)} }
func integer(d Definition) IntKey       { return IntKey{declare(Integer, d)} }
func duration(d Definition) DurationKey { return DurationKey{declare(Duration, d)} }
func list(d Definition) ListKey         { return ListKey{declare(List, d)} }
func pathList(d Definition) ListKey     { return ListKey{declare(PathList, d)} }

func declare(kind Kind, d Definition) *Definition {
	d.Kind = kind
	declared = append(declared, &d)
	return &d
}
