package patterns

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/matrix"
)

// maxConfigBytes is low because yaml.v3 needs about 100 times a file's size to parse it.
const maxConfigBytes = 32 << 20

// readDocument parses the one YAML document at path. It returns nil after
// recording why it cannot.
func readDocument(path string, found *findings) *document {
	text, err := readConfigText(path)
	if err != nil {
		found.errorf(startOf(path), fileErrorCode(err), "cannot read the config: %v", withoutPath(err))
		return nil
	}
	if len(text) > maxConfigBytes {
		found.errorf(startOf(path), "too-large", "the config is larger than %s; move inline matrices to files", matrix.FormatSize(maxConfigBytes))
		return nil
	}
	// yaml.v3 refuses these too, but does not say where.
	if at := bytes.IndexFunc(text, isNotText); at >= 0 {
		found.errorf(placeOfOffset(path, text, at), "bad-encoding", "byte %#02x is not text; save the config as UTF-8", text[at])
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var next yaml.Node
		err := decoder.Decode(&next)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			found.errorf(startOf(path), "empty-file", "the config is empty; list the patterns under traffic_patterns")
			return nil
		case errors.Is(err, io.EOF):
			return newDocument(path, root, len(text), found)
		case err != nil:
			reportSyntax(path, text, err, found)
			return nil
		case len(next.Content) == 0 || isNull(next.Content[0]): // a stray "---"
		case root == nil:
			root = next.Content[0]
		default:
			found.errorf(place{path, next.Line, next.Column}, "yaml-syntax",
				`a second YAML document starts here; remove the "---" and keep one list of patterns`)
		}
	}
}

// readConfigText returns the file as UTF-8, cut just past the size limit.
func readConfigText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	decoded := transform.NewReader(file, textunicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxConfigBytes+1))
	return text, errors.Join(err, file.Close())
}

func isNotText(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) && !strings.ContainsRune("\t\n\r", r)
}

func placeOfOffset(path string, text []byte, offset int) place {
	before := text[:offset]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	return place{path, 1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(before[lineStart:])}
}

var (
	syntaxLine    = regexp.MustCompile(`^line (\d+): `)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// reportSyntax recovers a position from an error of yaml.v3, which has only text.
func reportSyntax(path string, text []byte, err error, found *findings) {
	at, cause := startOf(path), strings.TrimPrefix(err.Error(), "yaml: ")
	if match := unknownAnchor.FindStringSubmatch(cause); match != nil {
		at = placeOfOffset(path, text, max(0, bytes.Index(text, []byte("*"+match[1]))))
		found.errorf(at, "yaml-syntax", "no anchor %.64q comes before this alias; define it first, or quote the value", match[1])
		return
	}
	if match := syntaxLine.FindStringSubmatch(cause); match != nil {
		if line, err := strconv.Atoi(match[1]); err == nil {
			at.line, cause = line, cause[len(match[0]):]
		}
	}
	found.errorf(at, "yaml-syntax", "not valid YAML: %s; from this line on, check the indentation (spaces, not tabs), brackets and quotes", cause)
}

func fileErrorCode(err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return "missing-file"
	}
	return "unreadable-file"
}

// withoutPath returns the bare cause of a file error, for a message that names
// the file itself.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
