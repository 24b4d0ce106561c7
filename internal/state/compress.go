package state

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"sync"
)

// largestContent bounds what a body may decompress to.
const largestContent = 256 << 20

// compressors are kept because each takes about 800 kB.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Compress returns the content as one gzip stream.
func Compress(content []byte) []byte {
	var body bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&body)
	// A buffer takes every write.
	_, _ = w.Write(content)
	_ = w.Close()
	return body.Bytes()
}

// Decompress reads one gzip stream, or several that follow each other.
func Decompress(body []byte) ([]byte, error) {
	if len(body) == 0 {
		return nil, nil
	}
	r, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(r, largestContent+1))
	if len(content) > largestContent {
		return nil, errors.New("its content is too large")
	}
	return content, err
}
