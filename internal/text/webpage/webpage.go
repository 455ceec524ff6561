// Package webpage holds what all of ctperf's pages share: their look and their security policy.
package webpage

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"strings"
)

//go:embed base.css
var base string

// Style puts the common rules before a page's own.
func Style(own string) string {
	// A browser hashes the text after it has normalised the line ends.
	return strings.ReplaceAll(base+own, "\r\n", "\n")
}

// Policy is a content security policy that allows one inline style sheet, one
// inline script unless that is empty, and nothing from the network.
func Policy(style, script string) string {
	return fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'",
		allow(script), allow(style))
}

func allow(source string) string {
	if source == "" {
		return "'none'"
	}
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
