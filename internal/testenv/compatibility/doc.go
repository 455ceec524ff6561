// Package compatibility tests what releases have promised: that their files
// still open, and that their exported names, commands, flags, exit codes,
// warning codes and JSON fields are still there. It builds the command and runs
// it as a user would, so it does not care how the code is laid out.
//
// Each folder in testdata holds one release's inputs, the reports that it made
// of them (with host names and paths replaced), and its lists, with one fact on
// each line. A later version may add facts, but not drop or change one.
//
// A release adds a folder; none is ever edited. First save a file of each new kind
// there, and add what is new to the tables invocations, documents, codes, opened
// and hiddenFlags. Then, in this folder:
//
//	go test . -write-release testdata/FOLDER
package compatibility
