package patterns

// Inspect returns every finding, and as much of the workload as could be read.
func Inspect(path string) (*Workload, []Finding) {
	var found findings
	w := load(path, &found)
	return w, append(found.of(Error), found.of(Warning)...)
}
