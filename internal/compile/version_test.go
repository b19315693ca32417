package compile

import (
	"testing"
	"time"
)

func TestConfigVersionIsRunAgainOnceItsOutputIsOld(t *testing.T) {
	site := poolOf(t, nil, map[string]string{"environment.conf": "config_version = /bin/echo new"})().site
	for age, want := range map[time.Duration]string{-time.Hour: "old", versionLife: "new"} {
		site.version.Store(&printedVersion{text: "old", began: time.Now().Add(-age)})
		got, err := site.CodeVersion(t.Context())
		if err != nil || got.String() != want || site.version.Load().text != want {
			t.Errorf("after %s: got %v, %v", age, got, err)
		}
	}
}
