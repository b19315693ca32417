package settings

import (
	"net"
	"net/url"

	"bunraku/internal/download"
	"bunraku/internal/limit"
	"bunraku/internal/settings/setting"
)

// EnforceLimits makes the limits of these settings hold for the whole process. A program
// calls it once, before it reads any input. Loading settings has no such effect.
func (s *Settings) EnforceLimits() {
	for l := range limit.Count {
		l.Set(s.Int(setting.Limit(l)))
	}
}

// DownloadOptions returns what the http_* settings ask of a download.
func (s *Settings) DownloadOptions() download.Options {
	opts := download.Options{
		ConnectTimeout: s.Duration(setting.HTTPConnectTimeout),
		ReadTimeout:    s.Duration(setting.HTTPReadTimeout),
		NoProxy:        download.SplitHosts(s.String(setting.NoProxy)),
		TrustStore:     s.String(setting.SSLTrustStore),
		UserAgent:      s.String(setting.HTTPUserAgent),
	}
	given := func(key setting.Key) bool { return s.String(key) != "" && s.String(key) != "none" }
	if given(setting.HTTPProxyHost) {
		opts.Proxy = &url.URL{Scheme: "http", Host: net.JoinHostPort(s.String(setting.HTTPProxyHost), s.String(setting.HTTPProxyPort))}
		if given(setting.HTTPProxyUser) {
			opts.Proxy.User = url.UserPassword(s.String(setting.HTTPProxyUser), s.String(setting.HTTPProxyPassword))
		}
	}
	return opts
}
