package secrets

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/lang/hiera/eyaml"
	"bunraku/internal/value/yaml"
)

const (
	byteOrderMark = "\ufeff"
	// preambleMark begins each line of the preamble.
	preambleMark = "# |"
	preamble     = `# | These lines are not saved.
# | To change a secret, edit the text between its brackets.
# | To add one, write DEC::PKCS7[the secret]! where its value belongs.
`
)

// Edit is one session with an editor.
type Edit struct {
	Path string
	// NoDecrypt leaves the values that are there encrypted, and so needs no private key.
	NoDecrypt, NoPreamble bool
	// Editor lets the user edit a file, and returns when that is done.
	Editor func(ctx context.Context, path string) error
	// Retry is told why the text cannot be saved, and says whether to return to the editor.
	Retry func(fault error) bool
	Log   diag.Logger
}

// Edit reports whether the file changed. A value that the user left alone keeps its bytes.
func (k *Keys) Edit(ctx context.Context, e Edit) (changed bool, err error) {
	original, err := ReadFile(e.Path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		original, err = &diag.Source{Name: e.Path, Text: "---\n"}, nil
	}
	if err != nil {
		return false, err
	}
	// Whatever would keep the edit from being saved is better found before it.
	_, keyErr := k.public()
	_, folderErr := os.Stat(filepath.Dir(e.Path))
	if err := errors.Join(checkText(original), keyErr, folderErr); err != nil {
		return false, err
	}
	shown, values := original.Text, []opened(nil)
	if !e.NoDecrypt && strings.Contains(shown, "ENC[") {
		if err := k.checkPair(); err != nil {
			return false, err
		}
		shown, values = k.openNumbered(original, e.Log)
	}
	sealed, err := k.session(ctx, e, original, shown, values)
	if err != nil || sealed == original.Text {
		return false, err
	}
	now, err := ReadFile(e.Path)
	if isNew && errors.Is(err, fs.ErrNotExist) || err == nil && now.Text == original.Text {
		return true, save(e.Path, sealed)
	}
	if err := host.WriteFile(e.Path+".edited", []byte(sealed), host.WriteOptions{NewMode: 0o600}); err != nil {
		return false, err
	}
	return false, fmt.Errorf("%s changed while you edited it, so your version is in %[1]s.edited, encrypted", e.Path)
}

func save(path, text string) error {
	return host.WriteFile(path, []byte(text), host.WriteOptions{FollowLink: true})
}

// session returns the edited text, encrypted. The plain text exists only while it runs.
func (k *Keys) session(ctx context.Context, e Edit, original *diag.Source, shown string, values []opened) (sealed string, err error) {
	dir, err := privateFolder()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, shred(dir)) }()
	body, hasMark := strings.CutPrefix(shown, byteOrderMark)
	// A file that begins as the preamble does could not be told from it.
	hasPreamble := !e.NoPreamble && !strings.HasPrefix(body, preambleMark)
	draft := filepath.Join(dir, strings.TrimSuffix(filepath.Base(e.Path), filepath.Ext(e.Path))+".yaml")
	if err := os.WriteFile(draft, []byte(withPreamble(body, hasPreamble)), 0o600); err != nil {
		return "", err
	}
	for {
		if err := e.Editor(ctx, draft); err != nil {
			return "", fmt.Errorf("%w; %s was not changed", err, e.Path)
		}
		edited, err := ReadFile(draft)
		if err != nil {
			return "", err
		}
		text := strings.TrimPrefix(edited.Text, byteOrderMark)
		for hasPreamble && strings.HasPrefix(text, preambleMark) {
			_, text, _ = strings.Cut(text, "\n")
		}
		if hasMark {
			text = byteOrderMark + text
		}
		if text == shown && len(opening().FindAllStringIndex(text, -1)) == len(values) {
			return original.Text, nil
		}
		sealed, fault := k.sealEdited(&diag.Source{Name: e.Path, Text: text}, original, values)
		if fault == nil || !e.Retry(fault) {
			return sealed, fault
		}
	}
}

func withPreamble(body string, wanted bool) string {
	switch {
	case !wanted:
		return body
	case strings.Contains(body, "\r\n"):
		return strings.ReplaceAll(preamble, "\n", "\r\n") + body
	}
	return preamble + body
}

// sealEdited refuses an edit that empties the file, or that makes good YAML bad.
func (k *Keys) sealEdited(edited, original *diag.Source, values []opened) (string, error) {
	if strings.TrimSpace(edited.Text) == "" {
		return "", fmt.Errorf("the edited text is empty, so %s was not changed", edited.Name)
	}
	sealed, err := k.seal(edited, original.Text, values)
	if err != nil {
		return "", err
	}
	if _, err := yaml.Documents(original); err != nil {
		return sealed, nil
	}
	if _, err := yaml.Documents(&diag.Source{Name: edited.Name, Text: sealed}); err != nil {
		// The message alone has no excerpt, which could be a secret that lacks its marks.
		return "", fmt.Errorf("the edited text is not valid YAML: %s", err.Error())
	}
	return sealed, nil
}

// privateFolder is in memory where the machine has such a place, so that no disk ever has the plain text.
func privateFolder() (dir string, err error) {
	for _, parent := range []string{os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm", os.TempDir()} {
		if parent == "" {
			continue
		}
		if dir, err = os.MkdirTemp(parent, "bunraku-eyaml-"); err == nil {
			break
		}
	}
	return dir, err
}

// shred overwrites and removes the draft, and the swap files and backups that an editor put beside it.
func shred(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			err = errors.Join(err, overwrite(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(err, os.RemoveAll(dir))
}

func overwrite(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, info.Size()))
	return errors.Join(err, file.Sync())
}

// Recrypt decrypts each value of some files with the private key, and encrypts it for
// the public one, which may be another pair's. It writes no file unless it can do all.
func (k *Keys) Recrypt(paths []string) (count int, err error) {
	texts := make([]string, len(paths))
	for i, path := range paths {
		source, err := ReadFile(path)
		if err != nil {
			return 0, err
		}
		text, err := k.eachSecret(source, func(token eyaml.Token, secret string) (string, error) {
			count++
			return k.encryptAfter(source.Text[:token.Start], secret)
		})
		if err != nil {
			return 0, err
		}
		if text != source.Text {
			texts[i] = text
		}
	}
	for i, path := range paths {
		if texts[i] == "" {
			continue
		}
		if err := save(path, texts[i]); err != nil {
			return 0, fmt.Errorf("%w; the files before it are done, and those after it are not", err)
		}
	}
	return count, nil
}
