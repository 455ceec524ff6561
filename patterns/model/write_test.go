package model

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func checkRoundTrip(t *testing.T, m Model) {
	t.Helper()
	var file strings.Builder
	if err := m.WriteYAML(&file); err != nil {
		t.Fatal(err)
	}
	got := mustLoad(t, write(t, "copy.yaml", file.String()))
	want := Model{Name: m.Name, Layers: m.Layers, HiddenSize: m.HiddenSize, Heads: m.Heads, ElementSize: m.ElementSize,
		Experts: m.Experts, Groups: m.Cache(), MTPLayers: m.MTPLayers, mtpGroups: m.allMTPGroups()}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s\nloads as\n%+v\nand not\n%+v", &file, got, want)
	}
	if figuresOf(got) != figuresOf(m) {
		t.Errorf("%s: the figures %+v became %+v", m.Name, figuresOf(m), figuresOf(got))
	}
	for _, note := range m.Notes {
		if !strings.Contains(file.String(), "# "+note) {
			t.Errorf("%s\nlacks the note %q", &file, note)
		}
	}
}

func TestEveryPresetIsWrittenAsAFileThatLoadsBack(t *testing.T) {
	for _, name := range Presets() {
		checkRoundTrip(t, mustLoad(t, name))
	}
}

func TestAChangedOrUncheckedModelLoadsBack(t *testing.T) {
	m, err := mustLoad(t, "nemotron-3-ultra").WithStateSize(2)
	if err != nil {
		t.Fatal(err)
	}
	m.Name, m.ElementSize = "a: \"b\" # \x1b\nc", 1
	checkRoundTrip(t, m)
	checkRoundTrip(t, mustLoad(t, write(t, "new.json", typed("new", ""))))
}

func TestRealConfigsLoadBack(t *testing.T) {
	configs, _ := filepath.Glob(filepath.Join(realConfig(t, "."), "*", huggingFaceFile))
	for _, path := range configs {
		checkRoundTrip(t, mustLoad(t, path))
	}
}
