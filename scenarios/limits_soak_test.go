//go:build soak

package scenarios

import (
	"strings"
	"testing"

	"github.com/warren/warren/reports"
)

func TestSoakCrashingOnEveryMessageOfADeepBufferEnds(t *testing.T) {
	s := mustLoad(t, careful, expand("p.messages=20000 ; p.rate=null ; c.prefetch=0 ; c.fail.poison=100% ; c.on_error=crash ; c.start=1min ; c.work=1s")...)
	result := mustRun(t, s, Options{Seeds: 1})
	if text := result.Text(reports.Stories); result.Verdict != reports.Unknown || !strings.Contains(text, "deliveries had gone back") {
		t.Errorf("got\n%s", text)
	}
}
