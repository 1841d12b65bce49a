package scenarios

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"testing/fstest"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/scenarios/document"
)

// Code is the parts of a scenario that are a user's own code.
type Code struct {
	Handlers   map[string]func() app.Code // by consumer
	Properties []OwnProperty
	Program    *Program                   // if real clients take the place of the scenario's
	Replay     func(seed string) []string // the command that runs a seed again
}

// Source is a scenario to be loaded with Code.
type Source struct {
	Argument string // a file or a name from the library; or what to call Text
	Text     string
	Sets     []string
}

// Load reads and checks the scenario.
func (s Source) Load(code Code) (*Scenario, error) {
	if s.Text == "" {
		from, err := findOrigin(s.Argument)
		if err != nil {
			return nil, err
		}
		return loadWith(from, s.Sets, code)
	}
	return loadWith(origin{s.Argument, s.Argument, func(path string) (fs.File, error) {
		if path == s.Argument {
			return fstest.MapFS{"text": {Data: []byte(s.Text)}}.Open("text")
		}
		return os.Open(path)
	}}, s.Sets, code)
}

// compileHandlers puts the user's handlers in their consumers.
func (c *compiler) compileHandlers() error {
	for _, p := range c.own {
		if p.Name == "" || slices.Contains(checkers.Properties(), p.Name) {
			return fmt.Errorf("a property of your own needs a name of its own, not %q", p.Name)
		}
	}
	var names []string
	for i := range c.file.Consumers {
		names = append(names, c.file.Consumers[i].Config.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.code.Handlers)) {
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("%s has no consumer %q to take the handler%s", cmp.Or(c.Name, c.tree.Source), name, document.Suggest(name, names))
		}
		entry := &c.file.Consumers[i]
		entry.Config.Code = c.code.Handlers[name]
		const why = "cannot go with a handler of your own"
		if err := firstConflict(entry.Source,
			conflict{entry.Config.Batch != nil, "batch", why + ", which takes one message at a time"},
			conflict{entry.Config.CommitOffset == app.OffsetWithEffect, "commit_offset", why + " when it is with-effect"},
			conflict{entry.Config.ShardBy != app.ShardByID, "shard_by", why + ", whose keys are on every shard"},
		); err != nil {
			return err
		}
	}
	return nil
}
