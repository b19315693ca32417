package adhoc

import (
	"strings"
	"testing"

	"bunraku/internal/orchestrate/adhoc/onhost"
	"bunraku/internal/value/json"
)

func TestATasksOutputIsReadByBoltsRules(t *testing.T) {
	const failed = `"_error":{"kind":"puppetlabs.tasks/task-error","issue_code":"TASK_ERROR","msg":`
	for _, c := range []struct {
		stdout, stderr string
		code           int
		want           string
	}{
		{stdout: `{"b": 1, "a": 1.0}`, want: `{"b":1,"a":1.0}`},
		{stdout: `[1]`, want: `{"_output":"[1]"}`},
		{stderr: "noise", want: `{"_output":""}`},
		{stdout: `{"_error": {"msg": "no"}}`, want: `{"_error":{"msg":"no","kind":"bolt/error","details":{}}}`},
		{stdout: `{"_error": {"msg": "no", "kind": "x"}}`, code: 1, want: `{"_error":{"msg":"no","kind":"x","details":{}}}`},
		{stdout: `{"_error": "no"}`, want: `{"_error":{"kind":"bolt/invalid-task-error",`},
		{stdout: `{"a": 1}`, stderr: "noise", code: 2, want: `{"a":1,` + failed + `"The task failed with exit code 2","details":{"exit_code":2}}}`},
		{code: 1, want: `{"_output":"",` + failed + `"The task failed with exit code 1 and no output"`},
		{stderr: "why", code: 1, want: `{"_output":"",` + failed + `"The task failed with exit code 1 and no stdout, but stderr contained:\nwhy"`},
		{stdout: "\xff", want: `{` + failed + `"The task result contained invalid UTF-8 on stdout"`},
	} {
		got, err := json.Append(nil, taskValue(onhost.Reply{Stdout: []byte(c.stdout), Stderr: []byte(c.stderr), ExitCode: c.code}))
		if err != nil || !strings.HasPrefix(string(got), c.want) {
			t.Errorf("%+v gave %s, %v", c, got, err)
		}
	}
}

func TestOutputThatWasCutIsNoResult(t *testing.T) {
	result := Result{Value: taskValue(onhost.Reply{Stdout: []byte("{}"), Abridged: true})}
	if result.Message() != "The task printed more than 8 MiB" {
		t.Errorf("got %s", result.Value)
	}
}

func TestASecretThatIsSpeltLikeAKeyDoesNotHideAFailure(t *testing.T) {
	reply := onhost.Reply{Stdout: []byte(`{"_error": {"msg": "error in details"}}`)}
	result := Result{Value: hideSecrets(taskValue(reply), []string{"details", "error"})}
	if result.Message() != "[redacted] in [redacted]" {
		t.Errorf("got %s", result.Value)
	}
}
