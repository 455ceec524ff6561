package model

import "fmt"

// CheckTP says why tensor parallelism over that many ranks is impossible, or is nil.
func (m Model) CheckTP(tp int) error {
	if tp < 1 {
		return fmt.Errorf("TP is %d, and must be at least 1", tp)
	}
	for _, g := range m.Cache() {
		if g.Heads%tp == 0 || tp%g.Heads == 0 {
			continue
		}
		heads := fmt.Sprintf("%d KV heads", g.Heads)
		if len(m.Groups) > 0 {
			heads = fmt.Sprintf("the %d heads of the group %.64q", g.Heads, g.Name)
		}
		return fmt.Errorf("TP %d cannot share out %s; one must be a multiple of the other", tp, heads)
	}
	if m.Heads%tp != 0 {
		return fmt.Errorf("TP %d does not divide the model's %d attention heads", tp, m.Heads)
	}
	return nil
}

// OnRank returns the part of the group that one of tp tensor-parallel ranks holds.
func (g Group) OnRank(tp int) Group {
	g.Heads = max(1, g.Heads/tp)
	return g
}
