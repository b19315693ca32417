package stdlib

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"bunraku/internal/host"
	"bunraku/internal/ruby/interp"
)

var (
	fileTestModule = interp.BuiltinModule("FileTest")
	statClass      = interp.BuiltinClass("File::Stat", interp.ObjectClass, interp.ComparableModule)
)

// stat is a File::Stat.
type stat struct{ info fs.FileInfo }

// Class implements interp.Object.
func (*stat) Class() *interp.Class { return statClass }

// kindTests are the questions that File and File::Stat both answer.
func kindTests() map[string]func(fs.FileInfo) bool {
	is := func(kind fs.FileMode) func(fs.FileInfo) bool {
		return func(info fs.FileInfo) bool { return info.Mode().Type() == kind }
	}
	return map[string]func(fs.FileInfo) bool{
		"file?": is(0), "directory?": is(fs.ModeDir), "symlink?": is(fs.ModeSymlink), "socket?": is(fs.ModeSocket),
		"pipe?": is(fs.ModeNamedPipe), "blockdev?": is(fs.ModeDevice), "chardev?": is(fs.ModeDevice | fs.ModeCharDevice),
		"zero?": func(info fs.FileInfo) bool { return info.Size() == 0 },
	}
}

func fileTests() methods {
	table := aliased(methods{
		"exist? exists?": fileTest(func(fs.FileInfo) bool { return true }),
		"readable?":      accessTest(unix.R_OK),
		"writable?":      accessTest(unix.W_OK),
		"executable?":    accessTest(unix.X_OK),
		"size":           ofStat(func(c *call, s *stat) object { return interp.Int(s.info.Size()) }),
		"size?": func(c *call) (object, error) {
			info, err := os.Stat(locateArg(c))
			if err != nil || info.Size() == 0 {
				return interp.Nil, nil
			}
			return interp.Int(info.Size()), nil
		},
	})
	for name, holds := range kindTests() {
		table[name] = fileTest(holds)
	}
	table["empty?"] = table["zero?"]
	return table
}

func statLibrary() interp.Library {
	table := methods{
		"size":  intGetter(func(s *stat) int { return int(s.info.Size()) }),
		"mtime": method(func(c *call, s *stat) (object, error) { return s.modified(c), nil }),
		"uid": intGetter(func(s *stat) int {
			uid, _, _ := host.Ownership(s.info)
			return uid
		}),
		"gid": intGetter(func(s *stat) int {
			_, gid, _ := host.Ownership(s.info)
			return gid
		}),
		"mode": intGetter((*stat).mode),
	}
	for name, holds := range kindTests() {
		table[name] = predicate(func(s *stat) bool { return holds(s.info) })
	}
	return interp.Library{Definitions: definitions{
		{Class: statClass, Methods: table},
		{Class: fileTestModule, Functions: fileTests()},
		{Class: fileClass, ClassMethods: fileTests()},
		{Class: fileClass, ClassMethods: aliased(methods{
			"stat lstat": ofStat(func(_ *call, s *stat) object { return s }),
			"mtime":      ofStat(func(c *call, s *stat) object { return s.modified(c) }),
		})},
	}}
}

// statArg follows a symbolic link, unless the method is one that asks about links.
func statArg(c *call) (fs.FileInfo, error) {
	if c.Name == "lstat" || c.Name == "symlink?" {
		return os.Lstat(locateArg(c))
	}
	return os.Stat(locateArg(c))
}

func fileTest(holds func(fs.FileInfo) bool) interp.Native {
	return func(c *call) (object, error) {
		info, err := statArg(c)
		return interp.Bool(err == nil && holds(info)), nil
	}
}

func accessTest(mode uint32) interp.Native {
	return func(c *call) (object, error) {
		if os.Getuid() != os.Geteuid() || os.Getgid() != os.Getegid() {
			c.Unknown()
		}
		return interp.Bool(unix.Access(locateArg(c), mode) == nil), nil
	}
}

func ofStat(get func(c *call, s *stat) object) interp.Native {
	return func(c *call) (object, error) {
		info, err := statArg(c)
		if err != nil {
			return nil, systemError(c.VM, err, "@ rb_file_s_"+c.Name+" - "+pathArg(c, 0))
		}
		return get(c, &stat{info}), nil
	}
}

func (s *stat) modified(c *call) object { return newTime(s.info.ModTime().In(localZone(c))) }

func (s *stat) mode() int { return int(s.info.Sys().(*syscall.Stat_t).Mode) }
