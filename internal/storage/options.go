package storage

// A Backend is the library that does the I/O, under KVBench's name.
type Backend string

// The back ends.
const (
	POSIX Backend = "POSIX"
	GDS   Backend = "GDS"
	GDSMT Backend = "GDS_MT"
)

// Options are the user's choices. A zero field leaves the choice to Resolve.
type Options struct {
	Path    string
	Backend Backend
	Direct  *bool
	// BlockSize is the size of one request.
	BlockSize int64
	// Handles is how many descriptors the requests are spread over.
	Handles int
	// API is "auto", "aio", "uring" or "threads", for POSIX.
	API string
}
