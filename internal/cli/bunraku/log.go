package bunraku

import (
	"html"
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// console writes log lines as Puppet does, and keeps the line of progress beneath them.
type console struct {
	mu             sync.Mutex
	stdout, stderr stream
	// status is the line of progress that is on the screen, if any.
	status string
}

type stream struct {
	io.Writer
	// color is "ansi", "html" or "false".
	color string
}

// newStream colours only a terminal, unless the setting or the name "puppet" asks for more.
func newStream(file *os.File, s *settings.Settings) stream {
	color := s.String(setting.Color)
	if color == "true" {
		color = "ansi"
	}
	if !s.IsSet(setting.Color) && !s.AsPuppet() && (!isTerminal(file) || os.Getenv("NO_COLOR") != "") {
		color = "false"
	}
	return stream{Writer: file, color: color}
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Log implements diag.Logger.
func (c *console) Log(e diag.Entry) {
	names := [...]string{"Debug", "Info", "Notice", "Warning", "Error", "Alert", "Emergency", "Critical"}
	line := names[e.Level] + ": "
	if e.Source != "" {
		line += diag.PrintableLine(e.Source) + ": "
	}
	to := c.stdout
	if e.Level >= diag.Warning {
		to = c.stderr
	}
	c.print(to, to.paint(e.Level, line+diag.Printable(e.Message)))
}

// print ends text with a newline unless it has one.
func (c *console) print(to io.Writer, text string) {
	if text == "" || text[len(text)-1] != '\n' {
		text += "\n"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.show("")
	_, _ = io.WriteString(to, text)
}

// pause takes the line of progress away, and keeps the screen still during a call.
func (c *console) pause(during func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.show("")
	during()
}

// setStatus is show for a caller that does not hold the lock.
func (c *console) setStatus(status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.show(status)
}

// show replaces the line of progress. The caller holds the lock.
func (c *console) show(status string) {
	if status != c.status {
		_, _ = io.WriteString(c.stderr, "\r\x1b[K"+status)
		c.status = status
	}
}

func (s stream) paint(level diag.Level, line string) string {
	shade := min(level, diag.Err)
	switch s.color {
	case "ansi":
		return "\x1b[" + [...]string{"0;36", "0;32", "", "1;33", "1;31"}[shade] + "m" + line + "\x1b[0m"
	case "html":
		style := [...]string{"color: #40FFFF", "color: #00CD00", "", "color: #FFFF60", "color: #FFA0A0"}[shade]
		return `<span style="` + style + `">` + html.EscapeString(line) + "</span>"
	}
	return line
}

// level returns the least severe level to log.
func (a *app) level(s *settings.Settings) diag.Level {
	level, _ := diag.ParseLevel(s.String(setting.LogLevel))
	switch {
	case a.debug:
		return diag.Debug
	case a.verbose:
		return min(level, diag.Info)
	}
	return level
}

// filtered passes on the entries of a level and above, and begins with the
// warnings about puppet.conf.
func (a *app) filtered(s *settings.Settings, destinations ...diag.Logger) diag.Logger {
	level := a.level(s)
	log := diag.LoggerFunc(func(e diag.Entry) {
		if e.Level >= level {
			for _, destination := range destinations {
				destination.Log(e)
			}
		}
	})
	for _, warning := range s.Warnings() {
		log(diag.Entry{Level: diag.Warning, Message: warning.Error()})
	}
	return log
}

// logger returns the log of a command whose standard output is data: all of it
// goes to standard error. It logs the warnings about puppet.conf.
func (a *app) logger(s *settings.Settings) diag.Logger {
	stderr := newStream(os.Stderr, s)
	return a.filtered(s, &console{stdout: stderr, stderr: stderr})
}
