package secrets

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"bunraku/internal/diag"
	"bunraku/internal/lang/hiera/eyaml"
)

// closing ends a decrypted value. The syntax has no way to escape it.
const closing = "]!"

var (
	// opening begins a decrypted value, with its number and its method.
	opening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`DEC(?:\((\d+)\))?::(\w+)\[`) })
	// nearOpening also matches a mistyped one, whose secret would be saved as plain text.
	nearOpening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bDEC[^\s\[]{0,12} ?PKCS|DEC(\(\d*\))?::?\w*\[`) })
	// blockHeader ends the text before a value that is a folded block, and gives its line end and indentation.
	blockHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`>-?(\r?\n[ \t]*)$`) })
)

// at has no text, so that an error does not quote a line with a secret.
func at(source *diag.Source, offset int) diag.Pos {
	return diag.At(source.Name, 1+strings.Count(source.Text[:offset], "\n"))
}

// checkText refuses UTF-16, in which no value would be found, and so none encrypted.
func checkText(source *diag.Source) error {
	if strings.Contains(source.Text, "\x00") {
		return fmt.Errorf("%s is not UTF-8 text: save it as that", source.Name)
	}
	return nil
}

// Fold breaks a token into lines, each after a separator that holds the line end and the indentation.
func Fold(token, separator string) string {
	const width = 60
	var lines []string
	for line := range slices.Chunk([]byte(token), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, separator)
}

// blockBefore returns what separates the lines of a block that begins after some text, or "" if none does.
func blockBefore(text string) (header, separator string) {
	const longestHeader = 256
	found := blockHeader().FindStringSubmatch(text[max(0, len(text)-longestHeader):])
	if found == nil {
		return "", ""
	}
	return found[0], found[1]
}

// encryptAfter returns a token in the shape that suits the text before it.
func (k *Keys) encryptAfter(before, secret string) (string, error) {
	token, err := k.Encrypt(secret)
	if _, separator := blockBefore(before); separator != "" {
		token = Fold(token, separator)
	}
	return token, err
}

// eachSecret replaces each value of a text, given its token and its secret.
func (k *Keys) eachSecret(source *diag.Source, replace func(token eyaml.Token, secret string) (string, error)) (string, error) {
	if err := checkText(source); err != nil {
		return "", err
	}
	return eyaml.Replace(source.Text, func(token eyaml.Token) (string, error) {
		secret, err := k.decrypt(token)
		if err != nil {
			return "", diag.Errorf(at(source, token.Start), "cannot decrypt the value: %w", err)
		}
		return replace(token, secret)
	})
}

// Decrypt returns a text with each value as plain text. In YAML, one of several lines becomes a literal block.
func (k *Keys) Decrypt(source *diag.Source) (string, error) {
	var out strings.Builder
	done := 0
	_, err := k.eachSecret(source, func(token eyaml.Token, secret string) (string, error) {
		before := source.Text[done:token.Start]
		header, separator := blockBefore(before)
		before = strings.TrimSuffix(before, header)
		if strings.TrimSpace(before) != "" && strings.Contains(secret, "\n") {
			separator = cmp.Or(separator, "\n  ")
			secret = "|" + separator + strings.ReplaceAll(secret, "\n", separator)
		}
		out.WriteString(before + secret)
		done = token.Start + len(token.Text)
		return "", nil
	})
	if err == nil && done == 0 {
		err = fmt.Errorf("%s has no ENC[...] value", source.Name)
	}
	return out.String() + source.Text[done:], err
}

// opened is a value as it was before an edit.
type opened struct{ token, secret string }

// Open returns a text with each value as DEC::PKCS7[...]!. One that cannot be
// written so stays encrypted, with a warning.
func (k *Keys) Open(source *diag.Source, log diag.Logger) (string, error) {
	return k.eachSecret(source, func(token eyaml.Token, secret string) (string, error) {
		if err := checkShowable(secret); err != nil {
			warnSealed(log, at(source, token.Start), err)
			return token.Text, nil
		}
		return "DEC::" + eyaml.Method + "[" + secret + closing, nil
	})
}

// openNumbered is Open for an edit. It numbers the values from 1, and lets one that it cannot decrypt stay.
func (k *Keys) openNumbered(source *diag.Source, log diag.Logger) (text string, values []opened) {
	text, _ = eyaml.Replace(source.Text, func(token eyaml.Token) (string, error) {
		secret, err := k.decrypt(token)
		if err := cmp.Or(err, checkShowable(secret)); err != nil {
			warnSealed(log, at(source, token.Start), err)
			return token.Text, nil
		}
		values = append(values, opened{token.Text, secret})
		return fmt.Sprintf("DEC(%d)::%s[%s%s", len(values), eyaml.Method, secret, closing), nil
	})
	return text, values
}

func checkShowable(secret string) error {
	switch {
	case strings.Contains(secret, closing) || opening().MatchString(secret):
		return errors.New("it holds text that marks where a decrypted value begins or ends")
	case !utf8.ValidString(secret) || strings.ContainsAny(secret, "\x00\r"):
		return errors.New("it holds bytes that an editor may alter")
	}
	return nil
}

func warnSealed(log diag.Logger, pos diag.Pos, why error) {
	log.Log(diag.Entry{Level: diag.Warning, Message: diag.Errorf(pos, "This value stays encrypted, since %v", why).Error()})
}

// Seal returns a text with each DEC::PKCS7[...]! encrypted.
func (k *Keys) Seal(source *diag.Source) (string, error) { return k.seal(source, "", nil) }

// seal gives a numbered value that has not changed its old token. It refuses what
// looks like a mistyped value, unless the text before the edit had that line too.
func (k *Keys) seal(source *diag.Source, before string, old []opened) (string, error) {
	if err := checkText(source); err != nil {
		return "", err
	}
	var out strings.Builder
	text, done := source.Text, 0
	openings := opening().FindAllStringSubmatchIndex(text, -1)
	for i, found := range openings {
		if err := checkPlain(source, done, found[0], before); err != nil {
			return "", err
		}
		out.WriteString(text[done:found[0]])
		next := len(text)
		if i+1 < len(openings) {
			next = openings[i+1][0]
		}
		secret, _, closed := strings.Cut(text[found[1]:next], closing)
		if !closed {
			return "", diag.Errorf(at(source, found[0]), "this value does not end in %s", closing)
		}
		done = found[1] + len(secret) + len(closing)
		// An editor gives each line the file's own ending, which is no part of the secret.
		secret = strings.ReplaceAll(secret, "\r\n", "\n")
		number, _ := strconv.Atoi(text[max(found[2], 0):max(found[3], 0)])
		if number >= 1 && number <= len(old) && old[number-1].secret == secret {
			out.WriteString(refold(old[number-1].token, out.String(), before))
			continue
		}
		if err := eyaml.CheckMethod(text[found[4]:found[5]]); err != nil {
			return "", diag.Locate(err, at(source, found[0]))
		}
		token, err := k.encryptAfter(out.String(), secret)
		if err != nil {
			return "", err
		}
		out.WriteString(token)
	}
	return out.String() + text[done:], checkPlain(source, done, len(text), before)
}

// refold returns an old token as it was, unless the edit has moved or indented its block.
func refold(token, preceding, before string) string {
	if !strings.Contains(token, "\n") {
		return token
	}
	line := preceding[strings.LastIndex(preceding, "\n")+1:]
	if strings.Contains("\n"+before, "\n"+line+token) {
		return token
	}
	token = strings.Join(strings.Fields(token), "")
	if _, separator := blockBefore(preceding); separator != "" {
		return Fold(token, separator)
	}
	return token
}

// checkPlain looks for part of a secret in the text between two values.
func checkPlain(source *diag.Source, from, to int, before string) error {
	offset := from
	for line := range strings.Lines(source.Text[from:to]) {
		followsValue := offset == from && from > 0
		switch {
		case followsValue && strings.Contains(line, closing) && !strings.Contains(before, "]"+line):
			fault := diag.Errorf(at(source, offset), "this value holds %s, so its end would be saved as plain text", closing)
			fault.Hint = "Encrypt it with 'eyaml encrypt --password', and paste the result."
			return fault
		case nearOpening().MatchString(line) && !strings.Contains(before, line):
			return diag.Errorf(at(source, offset), "this would be saved as plain text: write a secret as DEC::%s[...%s", eyaml.Method, closing)
		}
		offset += len(line)
	}
	return nil
}
