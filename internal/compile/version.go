package compile

import (
	"context"
	"fmt"
	"strings"
	"time"

	"bunraku/internal/host"
	"bunraku/internal/value"
)

// versionLife is how long the output of config_version serves a Site, whose code does not change.
// The usual script starts Git or Ruby, which costs a busy server more than its compiles do.
const versionLife = time.Second

// printedVersion is what config_version printed, and when it was started.
type printedVersion struct {
	text  string
	began time.Time
}

// CodeVersion returns what the environment's config_version prints. Without
// one, it is the commit that was deployed, or else the time.
func (site *Site) CodeVersion(ctx context.Context) (value.Value, error) {
	env := site.Environment
	if env.ConfigVersion == "" && env.Commit != "" {
		return value.String(env.Commit), nil
	}
	now := time.Now()
	if env.ConfigVersion == "" {
		return value.Int(now.Unix()), nil
	}
	last := site.version.Load()
	if last != nil && now.Sub(last.began) < versionLife {
		return value.String(last.text), nil
	}
	out, err := host.Output(ctx, host.Command{Args: host.Shell(env.ConfigVersion), Combine: true})
	if err != nil {
		return nil, fmt.Errorf("Execution of config_version command `%s` failed: %w", env.ConfigVersion, err)
	}
	last = &printedVersion{text: strings.TrimSpace(out), began: now}
	site.version.Store(last)
	return value.String(last.text), nil
}
