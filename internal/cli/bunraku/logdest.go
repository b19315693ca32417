package bunraku

import (
	"errors"
	"fmt"
	"log/syslog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"bunraku/internal/apply"
	"bunraku/internal/diag"
	"bunraku/internal/report"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value/json"
)

// output returns where a command that changes the machine logs and shows its
// progress, and the function to call when it is done.
func (a *app) output(s *settings.Settings) (apply.Output, func(), error) {
	screen := &console{stdout: newStream(os.Stdout, s), stderr: newStream(os.Stderr, s)}
	if a.stdoutIsData {
		screen.stdout = screen.stderr
	}
	names := s.List(setting.LogDest)
	if len(names) == 0 {
		names = []string{"console"}
	}
	var destinations []diag.Logger
	for _, name := range names {
		destination, err := openLog(name, screen, s)
		if err != nil {
			return apply.Output{}, nil, fmt.Errorf("Could not set logdest to %s: %w", name, err)
		}
		destinations = append(destinations, destination)
	}
	output := apply.Output{Log: a.filtered(s, destinations...), Level: a.level(s), Stdout: screen}
	if !isTerminal(os.Stderr) {
		return output, func() {}, nil
	}
	bar := startProgress(screen)
	output.Progress, output.Transfer = bar.resource, bar.transfer
	return output, bar.stop, nil
}

// Write prints whole lines that are not log entries.
func (c *console) Write(text []byte) (int, error) {
	c.print(c.stdout, diag.Printable(string(text)))
	return len(text), nil
}

func openLog(name string, screen *console, s *settings.Settings) (diag.Logger, error) {
	switch {
	case name == "console":
		return screen, nil
	case name == "syslog":
		return openSyslog(s.String(setting.SyslogFacility))
	case filepath.IsAbs(name):
		return openLogFile(name)
	}
	return nil, errors.New("a destination is console, syslog, or the absolute path of a file")
}

// logFile appends to a file, one write an entry, so it needs no closing.
type logFile struct {
	mu   sync.Mutex
	file *os.File
	// lead goes before the next entry of a .json file, which is an array that
	// is never closed, so that later runs can add to it.
	lead string
}

func openLogFile(path string) (*logFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return nil, err
	}
	log := &logFile{file: file, lead: ",\n"}
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		log.lead = "[\n"
	}
	return log, nil
}

func (f *logFile) Log(e diag.Entry) {
	logged := report.Logged{Entry: e, Time: time.Now()}
	f.mu.Lock()
	defer f.mu.Unlock()
	var line []byte
	switch filepath.Ext(f.file.Name()) {
	case ".json":
		line, f.lead = []byte(f.lead), ",\n"
		fallthrough
	case ".jsonl":
		line, _ = json.Append(line, logged.Data()) // only text and small numbers, which cannot fail
	default:
		line = fmt.Appendf(nil, "%s %s (%s): %s", logged.Time.Format("2006-01-02 15:04:05 -0700"),
			diag.PrintableLine(logged.Speaker()), e.Level, diag.Printable(strings.TrimSuffix(e.Message, "\n")))
	}
	_, _ = f.file.Write(append(line, '\n'))
}

func openSyslog(facilityName string) (diag.Logger, error) {
	facility, known := map[string]syslog.Priority{
		"user": syslog.LOG_USER, "mail": syslog.LOG_MAIL, "daemon": syslog.LOG_DAEMON, "auth": syslog.LOG_AUTH,
		"syslog": syslog.LOG_SYSLOG, "cron": syslog.LOG_CRON, "authpriv": syslog.LOG_AUTHPRIV,
		"local0": syslog.LOG_LOCAL0, "local1": syslog.LOG_LOCAL1, "local2": syslog.LOG_LOCAL2, "local3": syslog.LOG_LOCAL3,
		"local4": syslog.LOG_LOCAL4, "local5": syslog.LOG_LOCAL5, "local6": syslog.LOG_LOCAL6, "local7": syslog.LOG_LOCAL7,
	}[strings.ToLower(facilityName)]
	if !known {
		return nil, fmt.Errorf("Invalid syslog facility %s", facilityName)
	}
	w, err := syslog.New(facility, "puppet-user")
	if err != nil {
		return nil, err
	}
	senders := [...]func(string) error{w.Debug, w.Info, w.Notice, w.Warning, w.Err, w.Alert, w.Emerg, w.Crit}
	return diag.LoggerFunc(func(e diag.Entry) {
		for line := range strings.Lines(e.Message) {
			if e.Source != "" {
				line = "(" + e.Source + ") " + line
			}
			_ = senders[e.Level](diag.PrintableLine(strings.TrimSuffix(line, "\n")))
		}
	}), nil
}
