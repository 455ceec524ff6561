package model

import "fmt"

// CheckTP says why tensor parallelism over that many ranks is impossible, or is nil.
func (m Model) CheckTP(tp int) error {
	for _, g := range m.Cache() {
		if g.Heads%tp != 0 && tp%g.Heads != 0 {
			return fmt.Errorf("TP %d cannot share out %d KV heads; one must be a multiple of the other", tp, g.Heads)
		}
	}
	if m.Heads%tp != 0 {
		return fmt.Errorf("TP %d does not divide the model's %d attention heads", tp, m.Heads)
	}
	return nil
}
