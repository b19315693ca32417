package forge

import (
	"context"
	_ "embed"
	"encoding/json"
	"path/filepath"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/host"
)

// rubyPatience is how long a Puppetfile may run in Ruby.
const rubyPatience = time.Minute

//go:embed puppetfile.rb
var puppetfileReader string

// evaluateInRuby runs a Puppetfile that the interpreter has declined, for the reason given.
func evaluateInRuby(ctx context.Context, path string, why *diag.Error) ([]call, error) {
	_, found := host.FindProgram("ruby")
	if !found {
		why.Hint = "That needs ruby, which is not installed."
		return nil, why
	}
	out, err := host.Output(ctx, host.Command{
		Args: []string{"ruby", "-e", puppetfileReader, path}, Label: "ruby " + path,
		Dir: filepath.Dir(path), KeepUserEnv: true, Timeout: rubyPatience,
	})
	var answer struct {
		Calls []call
		Error string
		Line  int
	}
	if err == nil {
		err = json.Unmarshal([]byte(out), &answer)
	}
	if err != nil {
		answer.Error = err.Error()
	}
	if answer.Error != "" {
		return nil, diag.Errorf(diag.At(path, answer.Line), "cannot evaluate the Puppetfile: %s", answer.Error)
	}
	return answer.Calls, nil
}
