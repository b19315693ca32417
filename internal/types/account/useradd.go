package account

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
)

// option returns the tool that changes a property, and its option, which useradd shares.
func option(property string) (tool, flag string) {
	switch property {
	case "password_min_age":
		return "chage", "-m"
	case "password_max_age":
		return "chage", "-M"
	case "password_warn_days":
		return "chage", "-W"
	case "groups":
		return "usermod", "-G"
	case "home":
		return "usermod", "-d"
	}
	return "usermod", "-" + property[:1]
}

func (s userState) Apply(change resource.Change) error {
	text := change.To.String()
	switch change.Property {
	case "ensure":
		if change.To == provider.Present {
			return s.create()
		}
		return s.remove()
	case "shell":
		if err := checkShell(text); err != nil {
			return err
		}
	case "gid":
		ids, err := s.groupIDs()
		if len(ids) == 0 {
			return errors.Join(err, fmt.Errorf("Could not find group(s) %s", strings.Join(s.decl.Strings("gid"), ",")))
		}
		text = strconv.Itoa(ids[0])
	}
	return s.set(change.Property, text)
}

func checkShell(shell string) error {
	if _, err := os.Stat(shell); err != nil {
		return fmt.Errorf("Shell %s must exist", shell)
	}
	if !host.IsExecutable(shell) {
		return fmt.Errorf("Shell %s must be executable", shell)
	}
	return nil
}

func (u user) set(property, text string) error {
	if property == "password" {
		// On standard input the hash stays out of the process table and the log.
		defer u.of.files.forget()
		return u.failedToSet(property, u.tools.Uninterrupted().Feeding(u.name+":"+text+"\n").Do("chpasswd", "-e"))
	}
	tool, flag := option(property)
	args := []string{flag, argument(property, text)}
	if property == "uid" {
		duplicate, err := u.duplicateOption(property)
		if err != nil {
			return err
		}
		args = append(args, duplicate...)
	}
	return u.failedToSet(property, u.do(u.tools.Hiding(u.decl, property), u.usesLibuser() && !beyondLibuser(property), tool, args...))
}

func beyondLibuser(property string) bool { return property == "groups" || property == "expiry" }

func argument(property, text string) string {
	if property == "expiry" && text == "absent" {
		return ""
	}
	return text
}

// initial returns the text of a property for a new user, "" if there is none.
func (u user) initial(property string) (string, error) {
	if property != "groups" || !u.decl.Has(property) {
		return u.decl.String(property), nil
	}
	current, err := u.currentGroups(true)
	return strings.Join(u.wantedGroups(current), ","), err
}

func (u user) create() error {
	if u.decl.Has("shell") {
		if err := checkShell(u.decl.String("shell")); err != nil {
			return err
		}
	}
	args, err := u.createOptions()
	if err != nil {
		return err
	}
	secret := u.tools.Hiding(u.decl, "comment", "expiry", "gid", "groups", "home", "shell", "uid")
	if err := u.do(secret, u.usesLibuser(), "useradd", args...); err != nil {
		return u.failed("create", err)
	}
	for _, property := range []string{"groups", "expiry", "password", "password_min_age", "password_max_age", "password_warn_days"} {
		if !u.decl.Has(property) || beyondLibuser(property) && !u.usesLibuser() {
			continue
		}
		text, err := u.initial(property)
		if err == nil {
			err = u.set(property, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u user) createOptions() ([]string, error) {
	var args []string
	if !u.decl.Has("gid") {
		// useradd refuses to make the user's own group if there is one.
		own, err := u.of.files.findGroup(u.name, false)
		if err != nil {
			return nil, err
		}
		if own != nil {
			args = []string{"-g", u.name}
		}
	}
	for _, property := range []string{"comment", "expiry", "gid", "groups", "home", "shell", "uid"} {
		text, err := u.initial(property)
		if err != nil {
			return nil, err
		}
		if _, flag := option(property); text != "" && (!u.usesLibuser() || !beyondLibuser(property)) {
			args = append(args, flag, argument(property, text))
		}
	}
	duplicate, err := u.duplicateOption("uid")
	args = append(args, duplicate...)
	if !u.decl.Bool("managehome") {
		args = append(args, "-M")
	} else if !u.usesLibuser() {
		args = append(args, "-m")
	}
	if u.decl.Bool("system") {
		args = append(args, "-r")
	}
	return args, err
}

func (s userState) remove() error {
	if !s.decl.Bool("managehome") {
		return s.failed("delete", s.do(s.tools, s.usesLibuser(), "userdel"))
	}
	// userdel would empty whatever is mounted in the home folder.
	if err := host.CheckRemovable(s.entry.Home); err != nil {
		return s.failed("delete", err)
	}
	return s.failed("delete", s.do(s.tools, s.usesLibuser(), "userdel", "-r"))
}
