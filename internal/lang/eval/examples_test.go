package eval_test

import (
	"testing"

	"bunraku/test/examples"
)

func TestExamples(t *testing.T) { examples.Run(t, "testdata/examples.txt") }
