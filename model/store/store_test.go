package store_test

import (
	"maps"
	"testing"
	"time"

	"github.com/warren/warren/model/store"
	"github.com/warren/warren/sim"
)

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestACallInATimeoutMayOrMayNotHappenAndInAnOutageNeverDoes(t *testing.T) {
	server := store.NewServer(store.Config{}, sim.NewRand(1, "server"))
	for _, step := range []struct {
		timeouts, outages int
		want              map[store.Call]bool
	}{
		{1, 0, map[store.Call]bool{{}: true, {Executes: true}: true}},
		{0, 2, map[store.Call]bool{{}: true}},
		{-1, -1, map[store.Call]bool{{}: true}},
		{0, -1, map[store.Call]bool{{Executes: true, Answered: true}: true}},
	} {
		server.AddTimeouts(step.timeouts)
		server.AddOutages(step.outages)
		seen := map[store.Call]bool{}
		for range 50 {
			seen[server.Call()] = true
		}
		if !maps.Equal(seen, step.want) {
			t.Errorf("after %+v calls went %v", step, seen)
		}
	}
}

func TestARowsVersionNeverGoesBack(t *testing.T) {
	var table store.Table
	table.Write(100, 5)
	table.Write(100, 3)
	expect(t, "the row", table.Version(100), 5)
	expect(t, "a row before it", table.Version(99), 0)
	expect(t, "a row after it", table.Version(101), 0)
}

func TestATableAgreesWithAMap(t *testing.T) {
	const keys = 3000
	for seed := range uint64(20) {
		var table store.Table
		model, random := map[uint32]uint32{}, sim.NewRand(seed, "writes")
		for range 1 + seed*seed {
			key, version := uint32(random.IntN(keys)), uint32(random.IntN(9))
			table.Write(key, version)
			model[key] = max(model[key], version)
		}
		for key := range uint32(2 * keys) {
			expect(t, "a row", table.Version(key), model[key])
		}
	}
}

func TestOnlyItsHolderUnlocksARow(t *testing.T) {
	var table store.Table
	expect(t, "a free row", table.Lock(7, 1), true)
	expect(t, "another row", table.Lock(8, 2), true)
	table.Unlock(7, 2)
	expect(t, "after a stranger's unlock", table.Lock(7, 2), false)
	table.Unlock(7, 1)
	expect(t, "after its holder's", table.Lock(7, 2), true)
}

func TestSetNXTakesOnlyAKeyThatIsMissingOrExpired(t *testing.T) {
	var cache store.Cache
	key := store.Key{Space: 1, ID: 7}
	expect(t, "missing", cache.SetNX(0, key, 1, time.Second), 0)
	expect(t, "just before it expires", cache.SetNX(time.Second-1, key, 2, 0), 1)
	expect(t, "as it expires", cache.SetNX(time.Second, key, 3, 0), 0)
	expect(t, "set for ever", cache.Get(1000*time.Hour, key), 3)
	expect(t, "in another space", cache.Get(0, store.Key{Space: 2, ID: 7}), 0)
}

func TestDeleteRemovesOneKeyAndWipeRemovesAll(t *testing.T) {
	var cache store.Cache
	one, two := store.Key{ID: 1}, store.Key{ID: 2}
	cache.Set(0, one, 1, 0)
	cache.Set(0, two, 2, 0)
	cache.Delete(one)
	expect(t, "deleted", cache.Get(0, one), 0)
	expect(t, "left alone", cache.Get(0, two), 2)
	cache.Wipe()
	expect(t, "wiped", cache.SetNX(0, two, 3, 0), 0)
	expect(t, "set again", cache.Get(0, two), 3)
}
