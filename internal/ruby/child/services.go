package child

import (
	"errors"
	"fmt"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

func (r *Runtime) answerService(p Plugin, operation string, args arguments) (value.Value, error) {
	switch operation {
	case "setting":
		return r.SettingIn(args.text(0), args.text(1))
	case "settings":
		flagged := value.NewHash(0)
		for _, definition := range setting.Definitions() {
			flagged.SetField(definition.Name, value.Bool(r.config.Settings.SetByFlag(definition)))
		}
		return flagged, nil
	case "facts":
		return r.answerAllFacts(args.flag(0))
	case "fact":
		return r.answerFact(args)
	case "source.find":
		kind, err := r.config.Sources.Kind(args.text(0))
		if kind == "" {
			return value.Undef, err
		}
		return value.String(kind), nil
	case "source.read":
		content, found, err := r.config.Sources.Read(args.text(0))
		if !found && err == nil {
			err = errors.New("the source has gone since it was found")
		}
		return value.String(content), err
	case "providers":
		return value.Strings(r.config.Modules.ProviderFiles(args.text(0))), nil
	case "write":
		options := host.WriteOptions{NewMode: uint32(args.number(2)), FollowLink: true, InPlace: args.flag(3)}
		return value.Undef, host.WriteFile(args.text(0), []byte(args.text(1)), options)
	case "restore":
		return value.Undef, host.RestoreInterrupted(args.text(0))
	case "backup":
		if r.config.Backup == nil {
			return value.Undef, nil
		}
		return value.Undef, r.config.Backup(args.text(0))
	case "rich":
		return catalog.ToRichData(args.at(0))
	case "yield":
		return r.block(p, args.at(0)).Call(args.list(1)...)
	case "method":
		return r.method(p, args)
	}
	return answerValue(operation, args)
}

func (r *Runtime) method(p Plugin, args arguments) (value.Value, error) {
	scope := r.scopeAt(0)
	if scope == nil {
		return value.Array{value.Bool(false)}, nil
	}
	result, found, err := scope.Method(args.at(0), args.text(1), args.list(2), r.block(p, args.at(3)))
	return value.Array{value.Bool(found), result}, err
}

// Setting returns a setting as Puppet[name] gives it, or Undef if there is none. It starts no Ruby.
// It fails for a vardir that may lack what plugins kept under Puppet.
func (r *Runtime) Setting(name string) (value.Value, error) { return r.SettingIn(name, "") }

// SettingIn reads a setting as a section of puppet.conf has it, or as this command does for "".
func (r *Runtime) SettingIn(name, section string) (value.Value, error) {
	if name == "vardir" {
		dir, err := r.config.Vardir()
		return value.String(dir), err
	}
	if section == "" {
		return r.settingIn(r.config.Settings, name), nil
	}
	if r.sections[section] == nil {
		s, err := r.config.Settings.InSection(section)
		if err != nil {
			return nil, err
		}
		r.sections[section] = s
	}
	return r.settingIn(r.sections[section], name), nil
}

func (r *Runtime) settingIn(s *settings.Settings, name string) value.Value {
	definition, known := setting.Lookup(name)
	switch {
	case !known:
		return value.Undef
	case name == "environment":
		return value.String(r.config.Environment.Name)
	case definition.Kind == setting.Boolean:
		return value.Bool(s.Bool(setting.BoolKey{Definition: definition}))
	case definition.Kind == setting.Integer:
		return value.Int(s.Int(setting.IntKey{Definition: definition}))
	case definition.Kind == setting.Duration:
		return value.Int(s.Duration(setting.DurationKey{Definition: definition}).Seconds())
	case definition.Kind == setting.List:
		return value.Strings(s.List(setting.ListKey{Definition: definition}))
	}
	return value.String(s.String(definition))
}

// log takes a level, a message and a source, which is a name or a resource's
// number and one of its attributes.
func (r *Runtime) log(args arguments) {
	level, known := diag.ParseLevel(args.text(0))
	if !known {
		level = diag.Notice
	}
	entry := diag.Entry{Level: level, Message: args.text(1), Source: args.text(2)}
	if source := args.list(2); source != nil {
		member, err := r.member(source.number(0))
		switch {
		case err != nil:
			entry.Source = ""
		case member.ctx != nil:
			member.ctx.Log(level, source.text(1), entry.Message)
			return
		default:
			entry.Source = fmt.Sprint("/", member.Decl.Ref().Label())
		}
	}
	r.config.Log.Log(entry)
}
