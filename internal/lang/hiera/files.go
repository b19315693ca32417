package hiera

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/value"
	"bunraku/internal/value/hocon"
	"bunraku/internal/value/json"
	"bunraku/internal/value/yaml"
)

// fileCache keeps what was made of each file until the file changes.
type fileCache[T any] struct {
	mu      sync.Mutex
	entries map[[2]string]cached[T]
}

type cached[T any] struct {
	info fs.FileInfo
	made T
}

func (c *fileCache[T]) load(stats *stats, path, variant string, parse func(*diag.Source) (T, error)) (made T, err error) {
	info, err := stats.of(path)
	if err != nil {
		return made, err
	}
	id := [2]string{path, variant}
	c.mu.Lock()
	old, ok := c.entries[id]
	c.mu.Unlock()
	if ok && os.SameFile(old.info, info) && old.info.ModTime().Equal(info.ModTime()) && old.info.Size() == info.Size() {
		return old.made, nil
	}
	content, err := host.ReadText(path, math.MaxInt-1)
	if err != nil {
		return made, err
	}
	if made, err = parse(&diag.Source{Name: path, Text: content}); err != nil {
		return made, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[[2]string]cached[T]{}
	}
	c.entries[id] = cached[T]{info, made}
	return made, nil
}

// dataFile is the keys of one location. It is immutable.
type dataFile struct {
	values *value.Hash
	source *diag.Source
	lines  map[string]diag.Pos
	// offsets stands in for lines where a parser counts bytes.
	offsets map[string]int
	// other is what a file that is not a hash holds, or nil.
	other value.Value
}

func (d *dataFile) position(key string) diag.Pos {
	if pos, ok := d.lines[key]; ok {
		return pos
	}
	if offset, ok := d.offsets[key]; ok {
		return d.source.Pos(offset)
	}
	return diag.Pos{Source: d.source}
}

// nativeFormat returns the format that a built-in backend reads.
func nativeFormat(function string) (string, bool) {
	switch function {
	case "yaml_data", eyamlFunction:
		return "yaml", true
	case "json_data":
		return "json", true
	case "hocon_data":
		return "hocon", true
	}
	return "", false
}

func (s *search) readData(path, format string) (*dataFile, error) {
	data, err := s.data.load(s.stats, path, format, func(source *diag.Source) (*dataFile, error) { return parseData(source, format) })
	if err != nil {
		return nil, fmt.Errorf("Unable to parse (%s): %w", path, err)
	}
	if data.other != nil {
		message := path + ": file does not contain a valid " + format + " hash"
		if format != "yaml" || s.strict == "error" && value.Truthy(data.other) {
			return nil, fmt.Errorf("%s", message)
		}
		s.scope.WarnOnce("hiera:empty:"+path, message, diag.Pos{})
	}
	return data, nil
}

func parseData(source *diag.Source, format string) (*dataFile, error) {
	data := &dataFile{source: source, lines: map[string]diag.Pos{}, offsets: map[string]int{}}
	var document value.Value
	var err error
	atOffset := func(key string, offset int) { data.offsets[key] = offset }
	switch format {
	case "yaml":
		atLine := func(key value.Value, pos diag.Pos) { data.lines[key.String()] = pos }
		document, err = yaml.Reader{Symbols: true, BigInts: true, OnKey: atLine}.Parse(source)
	case "json":
		big := func(digits string) value.Value { return yaml.BigInt(digits) }
		document, err = json.Reader{OnKey: atOffset, BigInt: big}.Parse(source)
	default:
		document, err = hocon.Parse(source, atOffset)
	}
	values, isHash := document.(*value.Hash)
	if !isHash {
		data.other = document
	}
	data.values = value.NewHash(values.Len())
	for key, v := range values.All() {
		if symbol, ok := key.(value.Symbol); ok {
			key = value.String(symbol)
		}
		data.values.Set(key, v)
	}
	return data, err
}
