package conformance_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/warren/warren/scenarios/conformance"
)

func parse(t *testing.T, path, text string) *conformance.Transcript {
	t.Helper()
	transcript, err := conformance.Parse(path, text)
	if err != nil {
		t.Fatal(err)
	}
	return transcript
}

func startModel(t *testing.T, version string, nodes int) *conformance.Target {
	t.Helper()
	model, stop, err := conformance.StartModel(version, nodes)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return model
}

// The transcripts were recorded on real brokers, so their results are never edited.
func TestTranscriptsOfRealBrokersPlayTheSameOnTheModel(t *testing.T) {
	paths, _ := filepath.Glob("transcripts/*.txt")
	if len(paths) == 0 {
		t.Fatal("no transcripts")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range parse(t, path, string(text)).Cases {
			for _, version := range conformance.Versions {
				t.Run(c.Name+"/"+version, func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						if err := startModel(t, version, 1).Check(c); err != nil {
							t.Error(err)
						}
					})
				})
			}
		}
	}
}

func TestAClusterAnswersRandomScriptsAsOneNodeDoes(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				version := conformance.Versions[seed%2]
				verdict, difference := conformance.Compare(conformance.Random(seed), startModel(t, version, 1), startModel(t, version, 3))
				if verdict != conformance.Agrees {
					t.Error(difference)
				}
			})
		})
	}
}

func TestADifferenceIsCaughtAndShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transcript := parse(t, "canary", "case canary\nqueue q durable x-queue-type=quorum\npublish \"\" q a\nget q => b\n")
		c, older, newer := transcript.Cases[0], startModel(t, "3.10", 1), startModel(t, "4.2", 1)
		if err := newer.Check(c); err == nil || !strings.Contains(err.Error(), "want b\n  got  a") {
			t.Errorf("checking a wrong transcript gave %v", err)
		}
		if verdict, text := conformance.Compare(c, older, newer); verdict != conformance.Differs || !strings.HasSuffix(text, "The model says: a\n") {
			t.Errorf("comparing two versions gave %v:\n%s", verdict, text)
		}
		for _, target := range []*conformance.Target{older, newer} {
			if err := target.Record(c); err != nil {
				t.Fatal(err)
			}
		}
		if want := "get q => 3.10: a{x-delivery-count=0} || 4.2: a\n"; !strings.HasSuffix(transcript.String(), want) {
			t.Errorf("recorded as:\n%s", transcript)
		}
	})
}
