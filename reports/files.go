package reports

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// FileName turns any text into the name of one file, on any system. Different texts get different names.
func FileName(text string) string {
	const longest = 150 // bytes; most systems allow 255
	var name strings.Builder
	for i, r := range text {
		inner := i > 0 && i < len(text)-1
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || inner && (r == '.' || r == '-') {
			name.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&name, "%%%02X", b)
		}
	}
	if name.Len() <= longest {
		return name.String()
	}
	hash := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s~%x", strings.ToValidUTF8(name.String()[:longest], ""), hash[:6])
}

// WriteReport is WriteFile for a path that the user has named. It follows a link, and adds to what is shared with others:
// a pipe, a device, or the summary of a step of GitHub's.
func WriteReport(path string, data []byte) error {
	info, missing := os.Stat(path)
	if missing != nil || info.IsDir() {
		return WriteFile(path, data)
	}
	if info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/") && path != os.Getenv("GITHUB_STEP_SUMMARY") {
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
		return WriteFile(target, data)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// WriteFile makes a file, and its folder, so that it is never seen half written.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(path), ".warren-"+rand.Text())
	err := os.WriteFile(draft, data, 0o666)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // it may never have been made
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return nil
}
