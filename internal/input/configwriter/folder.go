package configwriter

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/sys/atomicfile"
)

// Write puts the config and its files in a folder, and returns the config's
// path. It replaces only what an earlier Write left there.
func (c *Config) Write(folder string) (string, error) {
	files, err := c.files()
	if err != nil {
		return "", err
	}
	return filepath.Join(folder, configName), writeFolder(filepath.Clean(folder), files)
}

// writeFolder removes the folders that it made if it fails.
func writeFolder(folder string, files []atomicfile.File) error {
	stale := writtenEarlier(folder)
	for i, file := range files {
		files[i].Path = filepath.Join(folder, file.Path)
		if _, err := os.Lstat(files[i].Path); err == nil && !slices.Contains(stale, file.Path) {
			return fmt.Errorf("%s exists, and generate did not write it; move it, or choose another --results-dir", files[i].Path)
		}
		stale = slices.DeleteFunc(stale, func(name string) bool { return name == file.Path })
	}
	for i, name := range stale {
		stale[i] = filepath.Join(folder, name)
	}
	if err := atomicfile.WriteFolder(folder, files, stale); err != nil {
		return fmt.Errorf("writing to %s: %w", folder, err)
	}
	return nil
}

// writtenEarlier names what an earlier run left in a folder: a config with
// the mark, and the file of patterns or the matrices that it refers to.
func writtenEarlier(folder string) []string {
	isPlainFile := func(name string) bool {
		info, err := os.Lstat(filepath.Join(folder, name))
		return err == nil && info.Mode().IsRegular()
	}
	if !isPlainFile(configName) {
		return nil
	}
	contents, err := os.ReadFile(filepath.Join(folder, configName))
	config := string(contents)
	if err != nil || !strings.HasPrefix(config, mark) {
		return nil
	}
	names := []string{configName}
	candidates := []string{patternsName, matrixName}
	for _, key := range backgroundFileKey.FindAllStringSubmatch(config, -1) {
		candidates = append(candidates, key[1])
	}
	for _, name := range candidates {
		if strings.Contains(config, "_file: "+name+"\n") && isPlainFile(name) {
			names = append(names, name)
		}
	}
	return names
}
