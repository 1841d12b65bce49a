package broker_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warren/warren/model/version"
)

// The transcripts were recorded on real brokers, so their results are never edited. A line is
//
//	[@[CONNECTION.]CHANNEL] OP OPERAND... [FLAG...] [KEY=VALUE...] [=> RESULT]
//
// where RESULT is "ok" if left out, and "3.10: RESULT || 4.2: RESULT" where the versions differ.
// Channels open at first use, and again after an error. Each case starts with an empty broker.
func TestTranscriptsOfRealBrokersPlayTheSameOnTheModel(t *testing.T) {
	files, _ := filepath.Glob("testdata/transcripts/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, recorded := range strings.Split(string(text), "\ncase ")[1:] {
			name, lines, _ := strings.Cut(recorded, "\n")
			for _, profile := range []*version.Profile{version.V3, version.V4} {
				t.Run(name+"/"+profile.Name, func(t *testing.T) { transcriptPlay(t, profile, lines) })
			}
		}
	}
}

func transcriptPlay(t *testing.T, profile *version.Profile, lines string) {
	player := transcriptNewPlayer(t, profile)
	for line := range strings.Lines(lines) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		command, results, _ := strings.Cut(line, " => ")
		if got, want := player.play(transcriptParse(command)), transcriptResultFor(profile, results); got != want {
			t.Fatalf("%s\n got %s\nwant %s", command, got, want)
		}
	}
}

func transcriptResultFor(profile *version.Profile, results string) string {
	if results == "" {
		return "ok"
	}
	for result := range strings.SplitSeq(results, " || ") {
		if own, found := strings.CutPrefix(result, profile.Name+": "); found {
			return own
		}
	}
	return results
}

type transcriptCommand struct {
	connection, channel string
	op                  string
	words               []string // operands, then flags
	options             map[string]string
}

func transcriptParse(text string) transcriptCommand {
	c := transcriptCommand{options: map[string]string{}}
	words := strings.Fields(text)
	if address, found := strings.CutPrefix(words[0], "@"); found {
		dot := strings.Index(address, ".")
		c.connection, c.channel, words = address[:dot+1], address[dot+1:], words[1:]
	}
	c.op = words[0]
	for _, word := range words[1:] {
		if key, value, isOption := strings.Cut(word, "="); isOption {
			c.options[key] = value
		} else {
			c.words = append(c.words, strings.Trim(word, `"`))
		}
	}
	return c
}
