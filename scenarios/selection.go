package scenarios

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/scenarios/library"
)

// Selection says which scenarios to load.
type Selection struct {
	Arguments  []string // files, folders and names from the library
	Library    bool     // and all of the library
	Sets       []string // PATH=VALUE, applied to each
	Failpoints []string // SITE=TERMS, likewise
	Against    string   // a scenario whose settings the others, which are repro files, are to have
	Skip       string   // a folder not to search, as it holds output
}

// Load reads and checks every scenario selected. It fails if there is none, or if two have one name.
func Load(selection Selection) ([]*Scenario, error) {
	origins, err := selection.origins()
	if err != nil {
		return nil, err
	}
	sets, err := selection.settings()
	if err != nil {
		return nil, err
	}
	var loaded []*Scenario
	named := map[string]string{}
	for _, from := range origins {
		s, err := selection.load(from, sets)
		if err != nil {
			return nil, err
		}
		// Names become folders, which on some systems ignore letter case.
		if other, taken := named[strings.ToLower(s.Name)]; taken {
			return nil, fmt.Errorf("%s and %s are both named %q", other, from.argument, s.Name)
		}
		named[strings.ToLower(s.Name)] = from.argument
		loaded = append(loaded, s)
	}
	return loaded, nil
}

// LoadOne is Load for a command that takes a single scenario.
func LoadOne(selection Selection) (*Scenario, error) {
	if len(selection.Arguments) != 1 {
		return nil, errors.New("this command takes one scenario: a file, or a name from `warren list`")
	}
	loaded, err := Load(selection)
	switch {
	case err != nil:
		return nil, err
	case len(loaded) > 1:
		return nil, fmt.Errorf("this command takes one scenario, and %s holds %d", selection.Arguments[0], len(loaded))
	}
	return loaded[0], nil
}

func (s Selection) settings() ([]string, error) {
	sets, taken := slices.Clone(s.Sets), map[string]bool{}
	for _, text := range s.Failpoints {
		switch site, _, found := strings.Cut(strings.ToLower(text), "="); {
		case !found:
			return nil, fmt.Errorf("--failpoint %s: write SITE=TERMS, such as 'consumer/after-effect=2*off->1*panic'", text)
		case taken[site]:
			return nil, fmt.Errorf("--failpoint is given twice for %s: join the terms with ->", site)
		default:
			sets, taken[site] = append(sets, failpointsPath+text), true
		}
	}
	return sets, nil
}

func (s Selection) load(from origin, sets []string) (*Scenario, error) {
	if s.Against == "" {
		return load(from, sets)
	}
	today, err := findOrigin(s.Against)
	if err != nil {
		return nil, err
	}
	return loadAgainst(from, today, sets)
}

func (s Selection) origins() ([]origin, error) {
	var origins []origin
	for _, argument := range s.Arguments {
		var found []origin
		var err error
		if info, missing := os.Stat(argument); missing == nil && info.IsDir() {
			found, err = s.search(argument)
		} else {
			found = make([]origin, 1)
			found[0], err = findOrigin(argument)
		}
		if err != nil {
			return nil, err
		}
		origins = append(origins, found...)
	}
	for _, name := range library.Names() {
		if s.Library {
			origins = append(origins, libraryOrigin(name))
		}
	}
	if len(origins) == 0 {
		return nil, errors.New("no scenario to run: give a file, a folder, a name from `warren list`, or --library")
	}
	return origins, nil
}

// findOrigin takes a file before a scenario of the library.
func findOrigin(argument string) (origin, error) {
	switch _, missing := os.Stat(argument); {
	case missing != nil && slices.Contains(library.Names(), argument):
		return libraryOrigin(argument), nil
	case missing != nil && !strings.ContainsAny(argument, `./\`):
		return origin{}, fmt.Errorf("%q is no file, folder or scenario of the library%s", argument, document.Suggest(argument, library.Names()))
	}
	return fileOrigin(argument), nil
}

func (s Selection) search(folder string) ([]origin, error) {
	var found []origin
	root := folder + string(filepath.Separator) // so that a link to a folder is followed
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch extension := strings.ToLower(filepath.Ext(path)); {
		case err != nil || path == root:
			return err
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || isSameFile(path, s.Skip)):
			return filepath.SkipDir
		case !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && (extension == ".yaml" || extension == ".yml"):
			found = append(found, fileOrigin(path))
		}
		return nil
	})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s holds no .yaml or .yml file", folder)
	}
	return found, err
}

func isSameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
