package scenarios

import (
	"io/fs"
	"os"
	"path/filepath"
)

// pathToExport returns how a scenario that is being written to a file should name its export. A relative path can be
// committed, but is right only if the file's folder is known. Otherwise an absolute one holds wherever it ends up.
func pathToExport(export string, output fs.FileInfo) (string, error) {
	absolute, err := filepath.Abs(export)
	if err != nil || output == nil || !output.Mode().IsRegular() || filepath.IsAbs(export) {
		return absolute, err
	}
	// A shell's > does not tell which file it opened, so look where people put one.
	for _, pattern := range []string{"*", filepath.Join(filepath.Dir(export), "*"), filepath.Join("*", "*")} {
		paths, _ := filepath.Glob(pattern) // a malformed pattern only finds nothing
		for _, path := range paths {
			if info, err := os.Lstat(path); err != nil || !os.SameFile(info, output) {
				continue
			}
			if relative, err := filepath.Rel(filepath.Dir(path), export); err == nil {
				return filepath.ToSlash(relative), nil
			}
		}
	}
	return absolute, nil
}
