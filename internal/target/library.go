package target

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/memward/memward/internal/atomicfile"
)

// InstallLibrary saves a library that is to be preloaded, and gives its path. That stays valid, since it goes by the content.
func InstallLibrary(name string, content []byte) (string, error) {
	sum := sha256.Sum256(content)
	name = fmt.Sprintf("%s-%x.so", name, sum[:8])
	cache, err := os.UserCacheDir()
	// A service that root starts may become another user, who cannot read root's home.
	if os.Geteuid() == 0 && os.Getenv("XDG_CACHE_HOME") == "" {
		cache, err = "/var/cache", nil
	}
	// LD_PRELOAD has no way to quote.
	if err == nil && !strings.ContainsAny(cache, " :") {
		if path, err := install(filepath.Join(cache, "memward"), name, content); err == nil {
			return path, nil
		}
	}
	path, err := install(filepath.Join(os.TempDir(), fmt.Sprint("memward-", os.Geteuid())), name, content)
	if err != nil {
		return "", fmt.Errorf("cannot write the runtime: %w\n  Set XDG_CACHE_HOME to a writable directory without spaces or colons", err)
	}
	return path, nil
}

func install(dir, name string, content []byte) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return "", fmt.Errorf("%s belongs to another user", dir)
	}
	path := filepath.Join(dir, name)
	if info, err := os.Stat(path); err == nil && info.Size() == int64(len(content)) {
		return path, nil
	}
	return path, atomicfile.Write(path, content)
}
