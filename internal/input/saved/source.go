package saved

import (
	"bytes"
	"io"

	"github.com/ctperf/ctperf/internal/input"
)

// A Source can be read again, once a first reading has shown its kind.
type Source struct {
	io.Reader
	rewind func() (io.Reader, error)
}

// NewSource keeps a copy only of what cannot seek, such as a pipe.
func NewSource(r io.Reader) Source {
	if file, ok := r.(io.Seeker); ok {
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			return Source{r, func() (io.Reader, error) {
				_, err := file.Seek(start, io.SeekStart)
				return r, err
			}}
		}
	}
	var read bytes.Buffer
	return Source{io.TeeReader(r, &read), func() (io.Reader, error) { return io.MultiReader(&read, r), nil }}
}

// Document returns all of it, in UTF-8.
func (s Source) Document() ([]byte, error) {
	again, err := s.rewind()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(input.Decode(again))
}
