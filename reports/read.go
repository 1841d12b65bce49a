package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/warren/warren/checkers"
)

// Limits on a file of results, as on a scenario.
const (
	maxResultBytes  = 64 << 20
	maxResultValues = 2_000_000
)

// readResults reads what --json wrote.
func readResults(path string) ([]*Result, error) {
	var data []byte
	file, err := os.Open(path)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, maxResultBytes+1))
		_ = file.Close() // it was only read
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	if len(data) > maxResultBytes || bytes.Count(data, []byte(",")) > maxResultValues {
		return nil, fmt.Errorf("cannot read %s: it is over %d MiB, or %d values", path, maxResultBytes>>20, maxResultValues)
	}
	var written resultFile
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil { // PowerShell's > writes UTF-16
		err = json.Unmarshal(data, &written)
	}
	if written.Format > resultFormat {
		return nil, fmt.Errorf("%s is in format %d, of a later Warren", path, written.Format)
	}
	if err == nil {
		err = written.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not what `warren run --json` writes: %w", path, err)
	}
	return written.Scenarios, nil
}

// check refuses what an edit could have left, and a merge or a baseline would misread.
func (f *resultFile) check() error {
	if f.Format != resultFormat || len(f.Scenarios) == 0 || slices.Contains(f.Scenarios, nil) {
		return errors.New("it lacks a format or scenarios")
	}
	names := map[string]bool{}
	for _, r := range f.Scenarios {
		if names[r.Name] {
			return fmt.Errorf("it has %q twice", r.Name)
		}
		names[r.Name] = true
		if !slices.Contains([]Verdict{Pass, Unknown, Fail}, r.Verdict) || (r.Verdict == Fail) != (len(r.Violations) > 0) {
			return fmt.Errorf("%q has the verdict %q, with %s", r.Name, r.Verdict, count(len(r.Violations), "violation"))
		}
		for _, v := range slices.Concat(r.Violations, r.Allowed) {
			if v == nil || len(v.Seeds) == 0 {
				return fmt.Errorf("%q has a violation with no seeds", r.Name)
			}
			if !slices.Contains(checkers.Properties(), v.Property) {
				return fmt.Errorf("%q has a violation of %q, which is no property", r.Name, v.Property)
			}
		}
	}
	return nil
}
