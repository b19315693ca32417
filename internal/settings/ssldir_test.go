package settings

import (
	"testing"

	"bunraku/internal/settings/setting"
)

func TestOwnConfdirKeepsItsCertificates(t *testing.T) {
	dir := t.TempDir()
	s, err := Load(Options{Flags: map[string]string{"confdir": dir}})
	if err != nil {
		t.Fatal(err)
	}
	if got := s.String(setting.SSLDir); got != dir+"/ssl" {
		t.Errorf("ssldir is %s", got)
	}
}
