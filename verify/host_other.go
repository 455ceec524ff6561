//go:build !amd64

package verify

// Without vector code, the word loops do all the work.

func fillFast([]byte, Payload, uint64) int  { return 0 }
func matchFast([]byte, Payload, uint64) int { return 0 }
