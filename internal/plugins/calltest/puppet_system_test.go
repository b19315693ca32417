//go:build system

package calltest

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"bunraku/internal/testenv"
)

const timesEachCall = 24

func TestSystemBuiltInFunctionsMatchPuppet(t *testing.T) { compareCalls(t, t.TempDir(), "builtin", "") }

func TestSystemFunctionsMatchPuppetOnDebiansModules(t *testing.T) {
	compareCalls(t, testenv.Modulepath(t), "stdlib", "8")
}

func TestSystemFunctionsMatchPuppetOnTheNewestModules(t *testing.T) {
	compareCalls(t, testenv.OptIn(t, "BUNRAKU_TEST_NEWEST_MODULEPATH"), "stdlib", "9")
}

type result struct {
	Value   []byte
	Error   string
	Stalled bool
}

// compareCalls requires Puppet's value, or an error where Puppet has one,
// unless the interpreter declines.
func compareCalls(t *testing.T, modulepath, section, release string) {
	testenv.Disposable(t)
	seed, _ := strconv.ParseUint(os.Getenv("BUNRAKU_TEST_SEED"), 10, 64)
	calls := callMaker{Rand: rand.New(rand.NewPCG(seed, 2))}.calls(t, section, release, timesEachCall)
	evaluate := evaluator(t, modulepath)
	var values, failures, declined int
	var agreed []recordedCall
	for i, want := range askPuppet(t, modulepath, calls) {
		got, err := evaluate(calls[i])
		switch {
		case want.Stalled:
			t.Logf("Puppet gave no answer to %s", calls[i])
		case needsRuby(err):
			declined++
			if want.Error == "" && os.Getenv("BUNRAKU_TEST_SHOW_DECLINED") != "" {
				t.Logf("declined %s", calls[i])
			}
		case err != nil && want.Error != "":
			failures++
			agreed = append(agreed, recordedCall{Code: calls[i], Fails: true})
		case err == nil && want.Error == "" && got == string(want.Value):
			values++
			agreed = append(agreed, recordedCall{Code: calls[i], Value: got})
		default:
			t.Errorf("%s\n  ours   %q %v\n  Puppet %q %s", calls[i], got, err, want.Value, want.Error)
		}
	}
	t.Logf("%d calls: %d gave Puppet's value, %d failed as in Puppet, %d were left to Ruby", len(calls), values, failures, declined)
	if values < len(calls)/3 {
		t.Error("too few calls ran in Go")
	}
	if dir := os.Getenv("BUNRAKU_TEST_RECORD"); dir != "" {
		record(t, dir+"/"+section+release+".jsonl", agreed)
	}
}

// record keeps a sample of the calls that need nothing of the machine or of stdlib's other files.
func record(t *testing.T, path string, calls []recordedCall) {
	needsFiles := regexp.MustCompile(`glob|module|load|has_function|validate_(domain|email)`)
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for i, call := range calls {
		if i%3 == 0 && !needsFiles.MatchString(call.Code) {
			must(t, encoder.Encode(call))
		}
	}
	must(t, os.WriteFile(path, out.Bytes(), 0o644))
}

func askPuppet(t *testing.T, modulepath string, calls []string) []result {
	input, err := json.Marshal(struct {
		Modulepath string
		Facts      json.RawMessage
		Calls      []string
	}{modulepath, json.RawMessage(nodeFacts), calls})
	must(t, err)
	ruby := exec.Command(testenv.Program(t, "ruby"), "-W0", "-Ku", "testdata/evaluate.rb")
	ruby.Stdin, ruby.Stderr = bytes.NewReader(input), os.Stderr
	output, err := ruby.Output()
	must(t, err)
	var results []result
	must(t, json.Unmarshal(output, &results))
	return results
}
