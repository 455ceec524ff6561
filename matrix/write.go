package matrix

import (
	"bufio"
	"io"
	"strconv"
)

// Write writes the matrix as text that Parse reads back exactly, in the forms
// that KVBench reads too.
func (m Matrix) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	flows := m.flows
	var line []byte
	for src := range m.ranks {
		line = line[:0]
		for dst := range m.ranks {
			if len(flows) > 0 && flows[0].Src == src && flows[0].Dst == dst {
				line = append(appendExactSize(line, flows[0].Bytes), ' ')
				flows = flows[1:]
			} else {
				line = append(line, '0', ' ')
			}
		}
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

// appendExactSize uses the largest unit that divides size. KVBench has no T.
func appendExactSize(text []byte, size int64) []byte {
	unit := ""
	for _, next := range [...]string{"K", "M", "G"} {
		if size%1024 != 0 {
			break
		}
		size, unit = size/1024, next
	}
	return append(strconv.AppendInt(text, size, 10), unit...)
}
