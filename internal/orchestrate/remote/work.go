package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"bunraku/internal/host"
)

const receiptVersion = 1

// receipt is what stays on a host of a task that has ended.
type receipt struct {
	Version int `json:"version"`
	Outcome
}

func readReceipt(path string) (*Outcome, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var r receipt
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, fmt.Errorf("the receipt %s is damaged: %w", path, err)
	}
	if r.Version > receiptVersion {
		return nil, fmt.Errorf("the receipt %s has version %d, and this bunraku reads up to %d: use a newer bunraku", path, r.Version, receiptVersion)
	}
	return &r.Outcome, nil
}

// work runs a staged task, and leaves its receipt. It was given the task's lock
// as descriptor 3, and the task's output as its own.
func work(dir taskDir) error {
	const lock = 3
	syscall.CloseOnExec(lock) // or a daemon would hold it for ever
	outcome, err := runStaged(dir)
	if err != nil {
		outcome = Outcome{Status: -1, Fault: err.Error()}
	}
	text, err := json.Marshal(receipt{receiptVersion, outcome})
	if err == nil {
		err = host.WriteFile(dir.receipt(), text, host.WriteOptions{NewMode: 0o600})
	}
	// The folders above the receipt are new too, and must last as it does.
	plan := filepath.Dir(string(dir))
	return errors.Join(err, host.SyncDir(plan), host.SyncDir(filepath.Dir(plan)), host.RemoveTree(dir.private()), os.RemoveAll(dir.bundles()))
}

func runStaged(dir taskDir) (Outcome, error) {
	var r request
	text, err := os.ReadFile(dir.request())
	if err := errors.Join(err, json.Unmarshal(text, &r)); err != nil {
		return Outcome{}, err
	}
	if r.Task.Key != "" && !r.Task.AdHoc {
		turn, err := takeTurn(r.Places.State + "/turn.lock")
		if err != nil {
			return Outcome{}, err
		}
		defer turn.Close()
	}
	for i, arg := range r.Task.Args {
		if name, ok := strings.CutPrefix(arg, inTask); ok {
			r.Task.Args[i] = filepath.Join(dir.files(), name)
		}
	}
	command, err := Self(r.Task.Args...)
	if err != nil {
		return Outcome{}, err
	}
	command.Env = append(r.Task.Env,
		TaskDirVariable+"="+dir.files(), StateDirVariable+"="+r.Places.State, LoginHomeVariable+"="+r.Places.Home)
	return runWithFiles(command, r.Task, dir.private())
}

func takeTurn(path string) (*os.File, error) {
	turn, err := host.TryLock(path)
	if errors.Is(err, host.ErrLocked) {
		fmt.Println("Waiting for another task on this host")
		return host.Lock(context.Background(), path)
	}
	return turn, err
}

// runWithFiles gives the program files, not pipes, which its daemons could hold open.
func runWithFiles(command host.Command, task Task, dir string) (Outcome, error) {
	if err := os.WriteFile(dir+"/stdin", task.Stdin, 0o600); err != nil {
		return Outcome{}, err
	}
	stdin, err := os.Open(dir + "/stdin")
	if err != nil {
		return Outcome{}, err
	}
	defer stdin.Close()
	reply, err := os.Create(dir + "/reply")
	if err != nil {
		return Outcome{}, err
	}
	defer reply.Close()
	files := host.Files{Stdin: stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if task.Reply {
		files.Stdout = reply
	}
	child, err := host.Start(context.Background(), command, files)
	if err != nil {
		return Outcome{}, err
	}
	result, err := child.Wait()
	if err != nil {
		return Outcome{}, err
	}
	if result.Status < 0 {
		return Outcome{}, fmt.Errorf("ended by the signal: %s", result.Signal)
	}
	text, err := io.ReadAll(io.NewSectionReader(reply, 0, maxReply+1))
	if len(text) > maxReply {
		err = fmt.Errorf("its reply is larger than %d MiB", maxReply>>20)
	}
	return Outcome{Status: result.Status, Reply: text}, err
}
