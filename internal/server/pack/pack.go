// Package pack compresses what the server sends and stores. It is one file.
package pack

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// packers keeps compressors, each of which has a megabyte of tables.
var packers sync.Pool

// Gzip compresses quickly. Catalogs and reports repeat themselves, so they still shrink tenfold.
func Gzip(plain []byte) []byte {
	packer, kept := packers.Get().(*gzip.Writer)
	if !kept {
		packer, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	}
	packed := bytes.NewBuffer(make([]byte, 0, len(plain)/8))
	packer.Reset(packed)
	_, _ = packer.Write(plain) // a Buffer takes everything
	_ = packer.Close()
	packers.Put(packer)
	return packed.Bytes()
}

// Gunzip undoes Gzip.
func Gunzip(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
