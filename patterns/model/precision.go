package model

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

const (
	defaultElementSize = 2
	quantizationFile   = "hf_quant_config.json"
)

var quantizationFormat = yamldoc.Format{MaxBytes: maxFileBytes, Advice: "download it again with the config.json beside it"}

const precisionAdvice = `for an NVFP4 cache, print a model file with "ctperf kvcache --model MODEL --dtype-size 1 --format yaml", ` +
	"and replace key_dim and value_dim with fixed_bytes, at 9 bytes for 16 elements: 144 if both are 128\n" +
	"for any other, give the bytes of an element with --dtype-size, or " + groupsAdvice

// chooseElementSize takes the given size, or the checkpoint's if that is 0.
func (m *Model) chooseElementSize(path string, file yamldoc.Map, c config, given int) error {
	stated := *m
	err := stated.readElementSize(path, file, c)
	err = errors.Join(file.Err(), err)
	switch {
	case given == 0 && err != nil:
		return fmt.Errorf("%w\n%s", err, precisionAdvice)
	case given == 0:
		*m = stated
		return nil
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "\n")
		m.Notes = append(m.Notes, "the sizes are for the given precision, and not the checkpoint's: "+cause)
	}
	m.ElementSize = given
	return nil
}

// readElementSize ignores the weights' precision, which is not the cache's.
func (m *Model) readElementSize(path string, file yamldoc.Map, c config) error {
	inConfig := statedElementSize(c.Map.Map("quantization_config"))
	if inConfig == 0 && c.nested {
		inConfig = statedElementSize(file.Map("quantization_config"))
	}
	m.ElementSize = cmp.Or(inConfig, defaultElementSize)
	besidePath, isOwn := quantizationBeside(path)
	if besidePath == "" {
		return nil
	}
	beside, err := yamldoc.LoadMap(besidePath, quantizationFormat)
	if err != nil {
		return err
	}
	stated := cmp.Or(statedElementSize(beside.Map("quantization")), statedElementSize(beside))
	if stated == 0 && !beside.Has("quantization") && !beside.Has("quant_algo") {
		beside.Failf("", "quantization is missing")
	}
	if stated != 0 && inConfig != 0 && stated != inConfig {
		beside.Failf("quantization", "this makes the cache %d-bit, but %s makes it %d-bit", 8*stated, filepath.Base(path), 8*inConfig)
	}
	if stated != 0 && stated != m.ElementSize && !isOwn {
		m.Notes = append(m.Notes, fmt.Sprintf("the cache is taken as %d-bit, from the %s in the same folder", 8*stated, quantizationFile))
	}
	m.ElementSize = cmp.Or(stated, m.ElementSize)
	return beside.Err()
}

// quantizationBeside finds the quantization of a config, if there is one. A folder
// of many models has them as NAME_config.json and NAME_hf_quant_config.json. Under
// any other name, a config may not be the one that the quantization belongs to.
func quantizationBeside(path string) (found string, isOwn bool) {
	exists := func(path string) bool {
		_, err := os.Lstat(path) // a broken link is a download that failed, and must not pass
		return !errors.Is(err, fs.ErrNotExist)
	}
	if prefix, ok := strings.CutSuffix(path, huggingFaceFile); ok && exists(prefix+quantizationFile) {
		return prefix + quantizationFile, true
	}
	if inFolder := filepath.Join(filepath.Dir(path), quantizationFile); exists(inFolder) {
		return inFolder, false
	}
	return "", false
}

// statedElementSize is 0 if the quantization leaves the cache alone.
func statedElementSize(quantization yamldoc.Map) int {
	const scheme = "kv_cache_scheme"
	if quantization.Has(scheme) && yamldoc.Target(quantization.Field(scheme).Value).Kind == yaml.MappingNode {
		bits := quantization.Map(scheme).Count("num_bits")
		if bits != 8 && bits != 16 {
			quantization.Failf(scheme, "cannot size this cache: num_bits of %s must be 8 or 16", scheme)
		}
		return bits / 8
	}
	for _, key := range []string{scheme, "kv_cache_quant_algo"} {
		switch name := quantization.Text(key); strings.ToUpper(name) {
		case "", "NONE":
		case "FP8", "INT8":
			return 1
		default:
			quantization.Failf(key, "cannot size this cache: %s is %.64q, and ctperf knows only FP8 and INT8", key, name)
		}
	}
	return 0
}
