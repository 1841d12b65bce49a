//go:build soak

package scenarios

import "testing"

func TestSoakEveryHistoryOfTheLibraryIsJudgedAsItsRunWas(t *testing.T) {
	all, err := Load(Selection{Library: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range all {
		for seed := uint64(1); seed <= 3 && int(seed)*s.cast.Messages <= 300_000; seed++ {
			checkRoundTrip(t, s, seed)
		}
	}
}
