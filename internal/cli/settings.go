package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"bunraku/internal/settings/setting"
)

// everyday lists the settings that --help shows. The others are flags too.
func everyday() []string {
	return []string{"certname", "codedir", "color", "confdir", "environment", "environmentpath", "hiera_config", "modulepath", "vardir"}
}

// SettingFlags holds the settings that a command line gave, as text.
type SettingFlags map[string]string

// AddSettingFlags adds --NAME for each setting, and --no-NAME for a Boolean.
// Of the hundreds, only those that args or the help can use are added, which
// keeps start-up short. A command's own flag hides a setting of that name.
func AddSettingFlags(flags *pflag.FlagSet, args []string) SettingFlags {
	given := SettingFlags{}
	for _, name := range everyday() {
		given.add(flags, name)
	}
	for _, arg := range args {
		if name, isFlag := strings.CutPrefix(arg, "--"); isFlag {
			name, _, _ = strings.Cut(name, "=")
			given.add(flags, name)
		}
	}
	return given
}

func (given SettingFlags) add(flags *pflag.FlagSet, flagName string) {
	name, negated := strings.CutPrefix(flagName, "no-")
	// Puppet takes --show-diff for --show_diff.
	definition, known := setting.Lookup(strings.ReplaceAll(name, "-", "_"))
	if !known || flags.Lookup(flagName) != nil || negated && definition.Kind != setting.Boolean {
		return
	}
	flag := flags.VarPF(&settingFlag{given, definition, negated}, flagName, "", definition.Doc)
	flag.Hidden = !slices.Contains(everyday(), flagName)
	if definition.Kind == setting.Boolean {
		flag.NoOptDefVal = "true"
	}
}

type settingFlag struct {
	given      SettingFlags
	definition *setting.Definition
	negated    bool
}

func (f *settingFlag) String() string { return "" }

func (f *settingFlag) Type() string {
	if f.definition.Kind == setting.Boolean {
		return "bool"
	}
	return "string"
}

func (f *settingFlag) Set(text string) error {
	if f.negated {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return err
		}
		text = strconv.FormatBool(!on)
	}
	f.given[f.definition.Name] = text
	return nil
}
