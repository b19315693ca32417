package remote

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// proxied is a connection through a ProxyCommand, which ends with it.
type proxied struct {
	net.Conn
	stop func()
}

func (p proxied) Close() error {
	defer p.stop()
	return p.Conn.Close()
}

// startProxy runs a command as ssh does, with the connection as its input and output, and our own standard error.
func startProxy(command string) (net.Conn, error) {
	// No other command may inherit the pair before it is marked.
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "proxy"), os.NewFile(uintptr(pair[1]), "proxy")
	defer ours.Close()
	defer theirs.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("/bin/sh", "-c", "exec "+command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, os.Stderr
	if err := cmd.Start(); err != nil {
		conn.Close()
		return nil, fmt.Errorf("cannot run its ProxyCommand: %w", err)
	}
	go func() { _ = cmd.Wait() }() // Its end shows as that of the connection.
	return proxied{conn, sync.OnceFunc(func() { _ = cmd.Process.Signal(syscall.SIGHUP) })}, nil
}
