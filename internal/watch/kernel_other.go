//go:build !linux

package watch

import "errors"

type kernel struct{ events chan []Event }

func openKernel() (*kernel, error) { return nil, errors.New("this system has no inotify") }

func (*kernel) close()                        {}
func (*kernel) add(string, bool) (int, error) { return 0, errors.ErrUnsupported }
func (*kernel) remove(int)                    {}
