// Package compatibility tests what releases have promised: that their files
// still open, and that their exported names are still there.
//
// Each folder in testdata holds one release's inputs, the reports that it made
// of them (with host names and paths replaced), and its API. A release adds a
// folder; none is ever edited.
package compatibility
