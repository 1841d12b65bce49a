package version_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/warren/warren/model/version"
)

func TestOnlyTheVerifiedSeriesHaveNoDifferences(t *testing.T) {
	for text, want := range map[string]string{
		"3.10": "3.10 3.10", "3.10.8": "3.10 3.10", "v3.10.25+2.gabc": "3.10 3.10", "4.2": "4.2 4.2", "4.2.0-rc.1": "4.2 4.2",
		"3.6": "3.6 3.10", "3.7": "3.7 3.10", "3.8": "3.8 3.10", "3.9": "3.9 3.10", "3.11": "3.11 3.10", "3.12": "3.12 3.10",
		"3.13.7": "3.13 3.10", "4.0.9": "4.0 4.2", "4.1": "4.1 4.2", "4.3": "4.3 4.2",
	} {
		p, err := version.Of(text)
		if err != nil || p.Name+" "+p.Base != want || (p.Name == p.Base) != (len(p.Differences) == 0) {
			t.Errorf("%s: got %+v, %v; want the name and base %s", text, p, err, want)
		}
	}
}

func TestDerivingAProfileLeavesItsBaseAlone(t *testing.T) {
	for text, want := range map[string]string{"3.6": "false false false", "3.8": "true false false", "3.12": "true true true", "3.10": "true true false"} {
		p, _ := version.Of(text)
		if got := fmt.Sprint(p.Knows("queue-type", "quorum"), p.Knows("queue-type", "stream"), p.Knows("consumer-timeout", "")); got != want {
			t.Errorf("%s knows quorum queues, streams and a queue's own timeout: got %s, want %s", text, got, want)
		}
	}
	if !version.V3.Knows("queue-type", "stream") || version.V3.Knows("consumer-timeout", "") {
		t.Errorf("3.10 has changed: %+v", version.V3)
	}
}

func TestOfRefusesWhatItCannotPlace(t *testing.T) {
	for reason, texts := range map[string][]string{
		"not a RabbitMQ version": {"", "4", "latest", "3.x", "4.2 "},
		"not modelled":           {"3.1", "3.5.7", "3.14", "4.4", "2.8", "5.0"},
	} {
		for _, text := range texts {
			if _, err := version.Of(text); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%q: got %v, want %q", text, err, reason)
			}
		}
	}
}
