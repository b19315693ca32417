package stdlib_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/core"
	"bunraku/internal/ruby/interp/interptest"
	"bunraku/internal/ruby/interp/stdlib"
	"bunraku/internal/ruby/interp/syntax"
)

func newWorld() *interp.World {
	return interp.NewWorld(slices.Insert(stdlib.Libraries(), 0, core.Library())...)
}

func comparison() interptest.Comparison {
	return interptest.Comparison{World: newWorld(), Require: strings.Fields(
		"rubygems json yaml digest openssl zlib base64 securerandom ipaddr resolv uri cgi erb time date set shellwords " +
			"tmpdir fileutils pathname stringio etc timeout open3 rbconfig")}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sampleFiles returns the folder that snippets call ROOT.
func sampleFiles(t *testing.T) string {
	root := t.TempDir()
	files := map[string]string{
		"data.json": `{"a": [1]}`, "data.yaml": "\uFEFF:a: [1]\n", "lines": "one\r\ntwo é\n\nlast",
		"tree/a.rb": "a", "tree/b.txt": "", "tree/B.rb": "", "tree/.hidden.rb": "", "tree/.git/d.rb": "", "tree/sub/c.rb": "",
		"tree/sub/deep/a.rb": "", "tree/sub.rb": "", "tree/sub-2/é.txt": "", "tree/z.rb/y.rb": "",
	}
	for _, name := range []string{"other.pem", "key.pem"} {
		key, err := rsa.GenerateKey(rand.Reader, 1024)
		must(t, err)
		template := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: time.Unix(1e9, 0), NotAfter: time.Unix(2e9, 0)}
		signed, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
		must(t, err)
		files[name] = string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
		files["cert.pem"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
	}
	for name, content := range files {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
	must(t, os.Symlink("tree", filepath.Join(root, "link")))
	must(t, os.Symlink("nowhere", filepath.Join(root, "broken")))
	must(t, os.Symlink("sub", filepath.Join(root, "tree", "linked")))
	return root
}

func withRoot(root string, snippets []string) []string {
	for i, snippet := range snippets {
		snippets[i] = strings.NewReplacer("#{ROOT}", root, "ROOT", "'"+root+"'").Replace(snippet)
	}
	return snippets
}

func TestUsualCallsGiveRubysResults(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	must(t, err)
	var snippets []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		snippets = append(snippets, interptest.Lines(string(text))...)
	}
	comparison().Agree(t, withRoot(sampleFiles(t), snippets)...)
}

func TestNothingIsWrittenOrSent(t *testing.T) {
	root := t.TempDir()
	for _, snippet := range withRoot(root, interptest.Lines(`
		File.write("#{ROOT}/new", 'x')
		File.open("#{ROOT}/new", 'w') { |f| f.puts 1 }
		File.new("#{ROOT}/new", mode: 'a+')
		Pathname.new("#{ROOT}/new").open('w') { }
		FileUtils.mkdir_p("#{ROOT}/new")
		Dir.mkdir("#{ROOT}/new")
		FileUtils.touch("#{ROOT}/new")
		IO.read("|touch #{ROOT}/new")
		File.read('/dev/zero')
		Socket.new(:INET, :STREAM)
		Resolv::DNS.new`)) {
		_, err := interptest.Eval(newWorld(), snippet)
		wantDecline(t, snippet, err)
	}
	wantEmpty(t, root)
}

func TestOnlyFactsRunCommands(t *testing.T) {
	root := t.TempDir()
	for _, snippet := range withRoot(root, []string{
		"`touch #{ROOT}/new`", `system("touch #{ROOT}/new")`, `Open3.capture3('touch', "#{ROOT}/new")`, `IO.popen("touch #{ROOT}/new", &:read)`,
	}) {
		program, err := syntax.Parse(&diag.Source{Text: snippet})
		must(t, err)
		vm := interptest.NewVM(newWorld())
		vm.MayRunCommands = false
		wantDecline(t, snippet, vm.Attempt(func() error {
			_, err := vm.Run(program, nil)
			return err
		}))
	}
	wantEmpty(t, root)
}

func TestLimitsHold(t *testing.T) {
	for _, snippet := range interptest.Lines(`
		SecureRandom.hex(2**40)
		OpenSSL::PKCS5.pbkdf2_hmac_sha1('a', 'b', 2**29, 2**20)
		a = []; a << a; JSON.generate(a, max_nesting: false)
		a = ['x' * 2**20]; 40.times { a = [a, a] }; JSON.dump(a)
		a = []; a << a; File.join(a)`) {
		_, err := interptest.Eval(newWorld(), snippet)
		_, isStop := errors.AsType[*interp.Stopped](err)
		if !isStop {
			t.Errorf("%s gave %v", snippet, err)
		}
	}
}

func wantDecline(t *testing.T, snippet string, err error) {
	t.Helper()
	declined, isDecline := errors.AsType[*interp.Declined](err)
	if !isDecline || strings.Contains(declined.Reason, interp.Fault) {
		t.Errorf("%s gave %v", snippet, err)
	}
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) > 0 {
		t.Errorf("the folder has %v, %v", entries, err)
	}
}
