package reports

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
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
func WriteReport(path string, data []byte) error { return StreamReport(path, writing(data)) }

func writing(data []byte) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := to.Write(data)
		return err
	}
}

// StreamReport is WriteReport for what is too long to keep in memory.
func StreamReport(path string, write func(io.Writer) error) error {
	info, missing := os.Stat(path)
	if missing != nil || info.IsDir() {
		return replaceFile(path, write)
	}
	if info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/") && path != os.Getenv("GITHUB_STEP_SUMMARY") {
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
		return replaceFile(target, write)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// WriteFile makes a file, and its folder, so that it is never seen half written.
func WriteFile(path string, data []byte) error { return replaceFile(path, writing(data)) }

func replaceFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(path), ".warren-"+rand.Text())
	file, err := os.Create(draft)
	if err == nil {
		err = cmp.Or(write(file), file.Close())
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // it may never have been made
		return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}
