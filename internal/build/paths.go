package build

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// absolute gives the file that a process working in dir means by path.
func absolute(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + "/" + path
	}
	clean := filepath.Clean(path)
	if strings.Contains(path, "/../") && !exists(clean) && exists(path) {
		return realPath(path) // ".." left a symbolic link
	}
	return clean
}

// realPath resolves symbolic links as far as the path exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(realPath(dir), filepath.Base(path))
	}
	return path
}

// displayName gives path relative to dir if it lies within it.
func displayName(dir, path string) string {
	for _, base := range []string{dir, realPath(dir)} {
		if within(base, path) && base != path {
			return strings.TrimPrefix(path[len(base):], "/")
		}
	}
	return path
}

func within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func stem(path string) string {
	base := filepath.Base(path)
	return strings.TrimSuffix(base, filepath.Ext(base))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func firstFile(paths ...string) string {
	for _, path := range paths {
		if isFile(path) {
			return path
		}
	}
	return ""
}

// readText reads a text file of at most limit bytes, honouring a byte order mark.
func readText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit+1))
	if err == nil && int64(len(text)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return text, err
}
