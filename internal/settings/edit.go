package settings

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/settings/setting"
)

// SetInConf returns the text of a puppet.conf with one setting changed or
// added. Every other line stays as it is.
func SetInConf(source *diag.Source, section, name, text string) (string, error) {
	d, ok := setting.Lookup(name)
	switch {
	case !ok:
		return "", unknown(name, diag.Pos{})
	case strings.ContainsAny(text, "\r\n"):
		return "", fmt.Errorf("The value of %s cannot hold a line break", name)
	case !strings.Contains(text, "$"):
		if err := d.Check(text); err != nil {
			return "", err
		}
	}
	c, lines, ending, err := openConf(source, section)
	if err != nil {
		return "", err
	}
	line := name + " = " + text + ending
	if old, ok := c.section(section)[name]; ok {
		i := old.pos.Line - 1
		lines[i] = lines[i][:strings.Index(lines[i], name)] + line
	} else if end := c.endOf(section); end > 0 {
		lines = slices.Insert(lines, end, line)
	} else {
		lines = append(lines, "["+section+"]"+ending, line)
	}
	return strings.Join(lines, ""), nil
}

// DeleteFromConf returns the text of a puppet.conf without a setting, and whether it was there.
func DeleteFromConf(source *diag.Source, section, name string) (string, bool, error) {
	c, lines, _, err := openConf(source, section)
	if err != nil {
		return "", false, err
	}
	found := false
	for _, a := range c.assignments {
		if a.section == section && a.name == name {
			lines[a.pos.Line-1], found = "", true
		}
	}
	return strings.Join(lines, ""), found, nil
}

// CheckSection says why puppet.conf cannot have a section.
func CheckSection(section string) error {
	return (&conf{headers: []assignment{{section: section}}}).checkSections()
}

// openConf returns a file's lines, each with an ending, and the ending that it uses.
func openConf(source *diag.Source, section string) (c *conf, lines []string, ending string, err error) {
	if err = CheckSection(section); err == nil {
		c, err = parseConf(source)
	}
	if ending = "\n"; strings.Contains(source.Text, "\r\n") {
		ending = "\r\n"
	}
	lines = slices.Collect(strings.Lines(source.Text))
	if last := len(lines) - 1; last >= 0 && !strings.HasSuffix(lines[last], "\n") {
		lines[last] += ending
	}
	return c, lines, ending, err
}

// endOf returns the number of a section's last line, or 0 if it has none.
func (c *conf) endOf(section string) (line int) {
	for _, a := range slices.Concat(c.headers, c.assignments) {
		if a.section == section {
			line = max(line, int(a.pos.Line))
		}
	}
	return line
}
