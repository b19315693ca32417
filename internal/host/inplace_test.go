package host_test

import (
	"os"
	"path/filepath"
	"testing"

	"bunraku/internal/host"
)

func TestAWriteInPlaceIsSeenThroughAHardLink(t *testing.T) {
	path := oldFile(t)
	must(t, os.Link(path, path+"2"))
	before := ownership(t, path)
	for _, content := range []string{"much longer", "x", ""} {
		must(t, host.WriteFile(path, []byte(content), host.WriteOptions{InPlace: true}))
		wantContent(t, path+"2", content)
	}
	wantNames(t, filepath.Dir(path), "conf", "conf2")
	if after := ownership(t, path); after != before {
		t.Errorf("%s became %s", before, after)
	}
}

func TestOnlyAHalfWrittenFileIsRestored(t *testing.T) {
	const old, next = "one\ntwo\nthree\n", "ONE\nTWO\n"
	for left, want := range map[string]string{
		"ONE\ntwo\nthree\n": old, "ONE\nTWO\nthree\n": old, old: old, next: next, "edited by hand\n": "edited by hand\n", "": "",
	} {
		dir := t.TempDir()
		for name, content := range map[string]string{"conf": left, ".conf.bunraku-saved": old, ".conf.bunraku-saved-next": next} {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		must(t, host.RestoreInterrupted(dir+"/conf"))
		wantContent(t, dir+"/conf", want)
		wantNames(t, dir, "conf")
	}
}

func TestOnlyAHalfAddedTailIsCutOff(t *testing.T) {
	for left, want := range map[string]string{"one\ntw": "one\n", "one\n": "one\n", "one\ntwo\n": "one\ntwo\n", "one\n3\n": "one\n3\n", "1": "1"} {
		dir := t.TempDir()
		must(t, os.WriteFile(dir+"/conf", []byte(left), 0o600))
		must(t, os.WriteFile(dir+"/.conf.bunraku-tail", []byte("4\ntwo\n"), 0o600))
		must(t, host.RestoreInterrupted(dir+"/conf"))
		wantContent(t, dir+"/conf", want)
		must(t, host.Extend(dir+"/conf", want, want+"more\n", host.WriteOptions{}))
		wantContent(t, dir+"/conf", want+"more\n")
		wantNames(t, dir, "conf")
	}
}
