package model

import (
	"fmt"
	"slices"
)

// A stateMatrix is the part of a head's state whose precision an engine lets the
// user choose. The rest, such as a convolution's inputs, keeps its own.
type stateMatrix struct{ elements, elementSize int }

func (x stateMatrix) bytes() int64 { return int64(x.elements) * int64(x.elementSize) }

func checkStateSize(bytes int) error {
	if bytes != 1 && bytes != float16Bytes && bytes != float32Bytes {
		return fmt.Errorf("an element of a state's matrix takes 1, 2 or 4 bytes, not %d", bytes)
	}
	return nil
}

// WithStateSize returns the model with elements of that many bytes, 1, 2 or 4, in
// the matrices of its linear-attention and Mamba layers. It fails if there are none.
func (m Model) WithStateSize(bytes int) (Model, error) {
	if err := checkStateSize(bytes); err != nil {
		return Model{}, err
	}
	switch {
	case slices.ContainsFunc(slices.Concat(m.Groups, m.mtpGroups), func(g Group) bool { return g.matrix.elements > 0 }):
		m.Groups, m.mtpGroups = withMatrixSize(m.Groups, bytes), withMatrixSize(m.mtpGroups, bytes)
		return m, m.validateGroups()
	case m.StateBytes() > 0:
		return Model{}, fmt.Errorf("no state of the model %.64q has a linear or Mamba matrix; a model file states one with matrix_elements", m.Name)
	}
	return Model{}, fmt.Errorf("the model %.64q has no linear or Mamba state", m.Name)
}

func withMatrixSize(groups []Group, bytes int) []Group {
	groups = slices.Clone(groups)
	for i := range groups {
		if g := &groups[i]; g.matrix.elements > 0 {
			rest := g.StateBytes - g.matrix.bytes()
			g.matrix.elementSize = bytes
			g.StateBytes = rest + g.matrix.bytes()
		}
	}
	return groups
}
