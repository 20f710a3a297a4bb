package build

// Excludes reports whether the request's patterns match an absolute path. Root must be set.
func (r *Request) Excludes(path string) bool { return r.excludes(path) }
