package environments

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"bunraku/internal/host"
	"bunraku/internal/settings"
)

// gitAccess is how to reach all repositories, or the one that Remote names.
type gitAccess struct {
	Remote      string `yaml:"remote"`
	PrivateKey  string `yaml:"private_key"`
	OAuthToken  string `yaml:"oauth_token"`
	GitHubAppID string `yaml:"github_app_id"`
	Proxy       string `yaml:"proxy"`
}

type gitConfig struct {
	All          gitAccess   `yaml:",inline"`
	Provider     string      `yaml:"provider"`
	Username     string      `yaml:"username"`
	Repositories []gitAccess `yaml:"repositories"`
	Others       otherKeys   `yaml:",inline"`
}

func (c *Config) completeGit() error {
	for _, access := range append([]gitAccess{c.Git.All}, c.Git.Repositories...) {
		if access.GitHubAppID != "" {
			return errors.New("github_app_id is not supported: give git a credential helper, or use oauth_token")
		}
	}
	c.warnOf(c.Git.Others, "provider username private_key oauth_token proxy repositories")
	return nil
}

// gitEnv returns the environment that gives git the key, token and proxy of a repository.
func (c *Config) gitEnv(remote string) []string {
	var own gitAccess
	for _, access := range c.Git.Repositories {
		if access.Remote == remote {
			own = access
		}
	}
	var env []string
	if proxy := cmp.Or(own.Proxy, c.Git.All.Proxy, c.Proxy); proxy != "" {
		env = append(env, "http_proxy="+proxy, "https_proxy="+proxy)
	}
	if key := cmp.Or(own.PrivateKey, c.Git.All.PrivateKey); key != "" {
		ssh := cmp.Or(os.Getenv("GIT_SSH_COMMAND"), "ssh") + " -i " + host.ShellQuote(key)
		if c.Git.Username != "" && !strings.Contains(remote, "@") {
			ssh += " -l " + host.ShellQuote(c.Git.Username)
		}
		env = append(env, "GIT_SSH_COMMAND="+ssh)
	}
	if tokenFile := cmp.Or(own.OAuthToken, c.Git.All.OAuthToken); tokenFile != "" {
		// Git runs the helper only when a server asks who it is, so the token is in no argument or variable.
		helper := `!answer() { echo username=x-oauth-token; printf 'password=%s\n' "$(tr -d '\r' <` + host.ShellQuote(tokenFile) + `)"; }; answer`
		given, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
		env = append(env,
			fmt.Sprintf("GIT_CONFIG_COUNT=%d", given+1),
			fmt.Sprintf("GIT_CONFIG_KEY_%d=credential.helper", given),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", given, helper))
	}
	return env
}

// over returns the settings with the file's cache, Forge and proxy in them.
func (c *Config) over(s *settings.Settings) (*settings.Settings, error) {
	changes := map[string]string{}
	if c.CacheDir != "" {
		dir, err := filepath.Abs(c.CacheDir)
		if err != nil {
			return nil, err
		}
		changes["module_working_dir"] = filepath.Join(dir, "bunraku")
	}
	if c.Forge.BaseURL != "" {
		// A key in puppet.conf is for the Forge that puppet.conf names.
		changes["module_repository"], changes["forge_authorization"] = c.Forge.BaseURL, ""
	}
	if c.Forge.AuthorizationToken != "" {
		changes["forge_authorization"] = c.Forge.AuthorizationToken
	}
	if address := cmp.Or(c.Forge.Proxy, c.Proxy); address != "" {
		proxy, err := url.Parse(address)
		if err != nil || proxy.Host == "" {
			return nil, fmt.Errorf("the proxy in %s is not a URL", c.path)
		}
		password, _ := proxy.User.Password()
		changes["http_proxy_host"] = proxy.Hostname()
		changes["http_proxy_port"] = cmp.Or(proxy.Port(), "80")
		changes["http_proxy_user"] = cmp.Or(proxy.User.Username(), "none")
		changes["http_proxy_password"] = cmp.Or(password, "none")
	}
	return s.With(changes)
}
