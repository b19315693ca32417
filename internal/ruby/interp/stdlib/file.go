package stdlib

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"bunraku/internal/host"
	"bunraku/internal/limit"
	"bunraku/internal/ruby/interp"
)

var (
	ioClass         = interp.BuiltinClass("IO", interp.ObjectClass, interp.EnumerableModule)
	fileClass       = interp.BuiltinClass("File", ioClass)
	fileUtilsModule = interp.BuiltinModule("FileUtils")
)

// fileLibrary lets code require the libraries that write, since it often does so for a branch that it does not take.
func fileLibrary() interp.Library {
	return interp.Library{Features: []string{"fileutils", "tempfile", "tmpdir"}, Definitions: definitions{
		{Class: ioClass, ClassMethods: aliased(methods{"read binread": readWhole, "readlines": readLines, "foreach": eachLineOfFile})},
		{Class: fileClass, ClassMethods: aliased(methods{"open new": openFile, "readlink": readLink, "realpath": realPath})},
		{Class: fileUtilsModule, Functions: aliased(methods{"mkdir_p makedirs mkpath": requireDir})},
	}}
}

// requireDir is mkdir_p for a directory that is there already, which Ruby leaves as it is.
func requireDir(c *call) (object, error) {
	c.Options().Get("mode")
	info, err := os.Stat(locateArg(c))
	if err != nil || !info.IsDir() {
		interp.Decline("making a directory")
	}
	return interp.ArrayOf(interp.NewString(pathArg(c, 0))), nil
}

// regularPath declines for a pipe or a device, which could block, or lose data to an attempt that is then declined.
func regularPath(c *call, path string) string {
	located := locate(c, path)
	info, err := os.Stat(located)
	if err == nil && info.Mode().Type()&^fs.ModeDir != 0 && path != os.DevNull || strings.HasPrefix(path, "|") {
		interp.Decline("reading something that is not a regular file")
	}
	return located
}

func openingError(c *call, path string, err error) error {
	return systemError(c.VM, err, "@ rb_sysopen - "+path)
}

func readFile(c *call, path string) (string, error) {
	content, err := host.ReadText(regularPath(c, path), limit.Size.Value())
	failure, failed := errors.AsType[*fs.PathError](err)
	switch {
	case failed && failure.Op == "open":
		return "", openingError(c, path, err)
	case err != nil:
		return "", systemError(c.VM, err, "")
	}
	c.AllowBytes(len(content))
	return content, nil
}

// isBinaryMode reads the mode in argument i and the options, and declines unless they ask only to read.
func isBinaryMode(c *call, i int) bool {
	mode, hasMode := optionalText(c.Options(), "mode")
	encoding, hasEncoding := optionalText(c.Options(), "encoding")
	switch {
	case i > 0 && c.Has(i) && !hasMode:
		mode = c.Text(i)
	case !hasMode:
		mode = "r"
	}
	if hasEncoding {
		mode += ":" + encoding
	}
	if !slices.Contains([]string{"r", "rb", "r:utf-8", "rb:utf-8"}, strings.Replace(mode, "UTF-8", "utf-8", 1)) {
		interp.Decline("opening a file to write, or in another encoding")
	}
	return mode == "rb"
}

func readWhole(c *call) (object, error) {
	binary := c.Name == "binread" || isBinaryMode(c, 0)
	if c.Len() > 1 {
		c.Unknown()
	}
	content, err := readFile(c, pathArg(c, 0))
	if err != nil {
		return nil, err
	}
	if binary {
		return interp.NewBytes(content), nil
	}
	return interp.NewString(content), nil
}

func readLines(c *call) (object, error) {
	return (&stream{class: fileClass, path: pathArg(c, 0), content: interp.NewString("")}).readLines(c)
}

func eachLineOfFile(c *call) (object, error) {
	if !c.HasBlock() {
		return enumerator(c)
	}
	_, err := (&stream{class: fileClass, path: pathArg(c, 0), content: interp.NewString("")}).eachLine(c)
	return interp.Nil, err
}

func openFile(c *call) (object, error) {
	opened := &stream{class: fileClass, content: interp.NewString("")}
	if isBinaryMode(c, 1) {
		opened.content = interp.NewBytes("")
	}
	opened.path = pathArg(c, 0)
	c.Block() // An error leaves it unused, which is no reason to decline.
	// Unlike os.Open, this does not add the file to Go's poller, which takes five more system calls.
	descriptor, err := syscall.Open(regularPath(c, opened.path), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, openingError(c, opened.path, err)
	}
	_ = syscall.Close(descriptor)
	if !filepath.IsAbs(opened.path) {
		// The working directory may change before the code reads.
		_, err = opened.unread(c)
		interp.Exactly(err)
	}
	return opened.lend(c)
}

func readLink(c *call) (object, error) {
	target, err := os.Readlink(locateArg(c))
	if err != nil {
		return nil, systemError(c.VM, err, "@ rb_readlink - "+pathArg(c, 0))
	}
	return interp.NewString(target), nil
}

func realPath(c *call) (object, error) {
	path := pathArg(c, 0)
	if _, err := os.Stat(locate(c, path)); err != nil {
		return nil, systemError(c.VM, err, "")
	}
	if !filepath.IsAbs(path) {
		path = WorkingDir(c.VM) + "/" + path
	}
	resolved, err := filepath.EvalSymlinks(path)
	interp.Exactly(err)
	return interp.NewString(resolved), nil
}
