package symbol

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// DebugFile is where distributions install the debug information of a build.
func DebugFile(buildID []byte) string {
	return fmt.Sprintf("/usr/lib/debug/.build-id/%x/%x.debug", buildID[:1], buildID[1:])
}

// FindDebugFile gives a stripped module's separate debug file, or "". It looks where gdb does: by build id, then by the
// module's debug link. Each path, the module's included, is taken to be under root.
func FindDebugFile(root, path string, module *elf.File, buildID []byte) string {
	for _, top := range []string{root, ""} {
		if len(buildID) > 1 && isFile(top+DebugFile(buildID)) {
			return top + DebugFile(buildID)
		}
	}
	if module == nil || module.Section(".gnu_debuglink") == nil {
		return ""
	}
	link, err := module.Section(".gnu_debuglink").Data()
	if err != nil || len(link) < 8 {
		return ""
	}
	name, dir := filepath.Base(unix.ByteSliceToString(link)), filepath.Dir(path)
	for _, place := range []string{dir, dir + "/.debug", "/usr/lib/debug/" + dir} {
		if candidate := root + filepath.Join(place, name); isFile(candidate) {
			if content, _ := os.ReadFile(candidate); crc32.ChecksumIEEE(content) == binary.LittleEndian.Uint32(link[len(link)-4:]) {
				return candidate
			}
		}
	}
	return ""
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
