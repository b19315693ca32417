package stdlib

import (
	"errors"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

var errnoModule = interp.BuiltinModule("Errno")

// errnoClasses has the errors that code rescues by name, and those that reading a file can give.
var errnoClasses = sync.OnceValue(func() map[syscall.Errno]*interp.Class {
	classes := map[syscall.Errno]*interp.Class{}
	for _, number := range []syscall.Errno{
		unix.EACCES, unix.EADDRINUSE, unix.EADDRNOTAVAIL, unix.EAGAIN, unix.EBADF, unix.EBUSY, unix.ECHILD, unix.ECONNABORTED,
		unix.ECONNREFUSED, unix.ECONNRESET, unix.EEXIST, unix.EHOSTDOWN, unix.EHOSTUNREACH, unix.EINTR, unix.EINVAL, unix.EIO,
		unix.EISDIR, unix.ELOOP, unix.ENAMETOOLONG, unix.ENETDOWN, unix.ENETUNREACH, unix.ENODEV, unix.ENOENT, unix.ENOEXEC,
		unix.ENOMEM, unix.ENOSPC, unix.ENOTDIR, unix.ENOTEMPTY, unix.ENXIO, unix.EPERM, unix.EPIPE, unix.EROFS, unix.ESRCH,
		unix.ETIMEDOUT,
	} {
		classes[number] = interp.BuiltinClass("Errno::"+unix.ErrnoName(number), interp.SystemCallError)
	}
	return classes
})

func errnoLibrary() interp.Library {
	var library interp.Library
	for number, class := range errnoClasses() {
		library.Definitions = append(library.Definitions, interp.Definition{
			Class:     class,
			Constants: constants{"Errno": constant(interp.Int(number))},
			Methods: methods{
				"errno": func(*call) (object, error) { return interp.Int(number), nil },
				"initialize": method(func(c *call, e *interp.Exception) (object, error) {
					message := systemWords(number)
					if c.Has(0) {
						message += " - " + validText(c, 0)
					}
					e.SetMessage(interp.NewString(message))
					return interp.Nil, nil
				}),
			},
		})
	}
	return library.WithClasses(errnoModule)
}

// systemError raises the exception for a failed system call. The detail
// follows the system's words, as "@ rb_sysopen - PATH" does. It is "" if it is not known.
func systemError(vm *interp.VM, err error, detail string) error {
	number, _ := errors.AsType[syscall.Errno](err)
	class := errnoClasses()[number]
	switch {
	case class == nil:
		interp.Decline("a system call that fails in an unusual way")
	case detail == "":
		return vm.RaiseUnworded(class)
	}
	return vm.Raise(class, systemWords(number)+" "+detail)
}

// systemWords is strerror. Go has the same words, but for the capital.
func systemWords(number syscall.Errno) string {
	return rubyfmt.Upcase(number.Error()[:1]) + number.Error()[1:]
}
