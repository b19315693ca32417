//go:build linux && fleet

package server_test

import (
	"testing"

	"bunraku/internal/testenv"
)

func TestFleetKeepsCapabilitiesInPostgres(t *testing.T) {
	passCapabilities(t, texts{"database": testenv.Postgres(t)})
}

func TestFleetDeliversEachReportOnceFromPostgres(t *testing.T) {
	deliverFromReplicas(t, testenv.Postgres(t))
}
