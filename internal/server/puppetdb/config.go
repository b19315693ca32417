package puppetdb

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/diag"
)

// Config is what puppetdb.conf says.
type Config struct {
	// Servers and SubmitOnly are URLs without a path. Without Servers there is no PuppetDB.
	Servers, SubmitOnly         []string
	Timeout                     time.Duration
	SoftWriteFailure, Broadcast bool
	MinSubmissions              int
}

// ReadConfig reads a puppetdb.conf, which need not exist.
func ReadConfig(path string) (Config, error) {
	config := Config{Timeout: 30 * time.Second, MinSubmissions: 1}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	} else if err != nil {
		return config, err
	}
	section := ""
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
		line = strings.TrimSpace(line)
		name, setting, isSetting := strings.Cut(line, "=")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[' && strings.HasSuffix(line, "]"):
			section = strings.TrimSpace(line[1 : len(line)-1])
		case !isSetting || section == "":
			err = errors.New("expected [main], and then lines of NAME = VALUE")
		case section == "main":
			err = config.set(strings.TrimSpace(name), strings.TrimSpace(setting))
		}
		if err != nil {
			return config, diag.Errorf(diag.At(path, i+1), "cannot read puppetdb.conf: %w", err)
		}
	}
	most := len(config.Servers) + len(config.SubmitOnly)
	if config.MinSubmissions > 1 && (!config.Broadcast || config.MinSubmissions > most) {
		return config, fmt.Errorf("%s: min_successful_submissions needs command_broadcast, and as many servers", path)
	}
	return config, nil
}

// set passes over a name that it does not know, as Puppet does.
func (c *Config) set(name, text string) (err error) {
	count, _ := strconv.Atoi(text)
	switch name {
	case "server", "port":
		return errors.New("server and port are retired; write server_urls = https://HOST:8081")
	case "server_urls":
		c.Servers, err = ParseURLs(text)
	case "submit_only_server_urls":
		c.SubmitOnly, err = ParseURLs(text)
	case "soft_write_failure":
		c.SoftWriteFailure, err = strconv.ParseBool(text)
	case "command_broadcast":
		c.Broadcast, err = strconv.ParseBool(text)
	case "server_url_timeout":
		c.Timeout = time.Duration(count) * time.Second
	case "min_successful_submissions":
		c.MinSubmissions = count
	}
	if c.Timeout <= 0 || c.MinSubmissions <= 0 {
		err = errors.New("it must be a whole number, and more than 0")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// ParseURLs reads URLs with commas between them. Catalogs go in the clear only to this machine.
func ParseURLs(text string) ([]string, error) {
	var urls []string
	for _, item := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		u, err := url.Parse(item)
		if err != nil || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
			return nil, errors.New("a PuppetDB's URL is https://HOST:PORT, with nothing else")
		} else if u.Scheme != "https" && (u.Scheme != "http" || !IsLoopback(u.Hostname())) {
			return nil, fmt.Errorf("%s must be https, which only a loopback address may do without", item)
		}
		urls = append(urls, u.Scheme+"://"+u.Host)
	}
	return urls, nil
}

// IsLoopback reports whether a host's name or address can only be this machine's.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
