package version_test

import (
	"strings"
	"testing"

	"github.com/warren/warren/model/version"
)

func TestNearestIsExactOnlyForTheSeriesModelled(t *testing.T) {
	for text, want := range map[string]struct {
		profile *version.Profile
		exact   bool
	}{
		"3.10": {version.V3, true}, "3.10.8": {version.V3, true}, "v3.10.25+2.gabc": {version.V3, true},
		"3.6": {version.V3, false}, "3.13.7": {version.V3, false},
		"4.2": {version.V4, true}, "4.2.0-rc.1": {version.V4, true},
		"4.0.9": {version.V4, false}, "4.3": {version.V4, false},
	} {
		if profile, exact, err := version.Nearest(text); err != nil || profile != want.profile || exact != want.exact {
			t.Errorf("%s: got %v, %v, %v; want %s, %v", text, profile, exact, err, want.profile.Name, want.exact)
		}
	}
}

func TestNearestRefusesWhatItCannotPlace(t *testing.T) {
	for reason, texts := range map[string][]string{
		"not a RabbitMQ version": {"", "4", "latest", "3.x", "4.2 "},
		"not modelled":           {"3.1", "3.5.7", "3.14", "4.4", "2.8", "5.0"},
	} {
		for _, text := range texts {
			if _, _, err := version.Nearest(text); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%q: got %v, want %q", text, err, reason)
			}
		}
	}
}
