//go:build linux && hosts

package store

import (
	"database/sql"
	"testing"

	"bunraku/internal/testenv"
)

func TestHostsTheFleetInPostgres(t *testing.T) {
	location := testenv.Postgres(t)
	db, err := sql.Open("pgx", location)
	must(t, err)
	defer db.Close()
	checkFleets(t, func(t *testing.T) string {
		_, err := db.ExecContext(t.Context(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
		must(t, err)
		return location
	})
}
