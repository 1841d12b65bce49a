package scenarios

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios/document"
)

// MaxSeeds is the most seeds that one scenario can be run with at a time.
const MaxSeeds = 1_000_000_000

// Shard is one of several equal shares of the seeds. The zero value is all of them.
type Shard struct{ Index, Count int }

var shardPattern = regexp.MustCompile(`^([1-9]\d{0,3})/([1-9]\d{0,3})$`)

// ParseShard reads I/N.
func ParseShard(text string) (shard Shard, err error) {
	if match := shardPattern.FindStringSubmatch(text); match != nil {
		shard.Index, _ = strconv.Atoi(match[1]) // at most four digits
		shard.Count, _ = strconv.Atoi(match[2])
	}
	if shard.Index == 0 || shard.Index > shard.Count {
		return shard, fmt.Errorf("--shard takes I/N with I from 1 to N, and N below 10,000, such as 2/4; not %q", text)
	}
	return shard, nil
}

// seedRange is so many seeds in a row. Shards take them in turn.
type seedRange struct {
	first uint64
	total int
	shard Shard
}

// FirstSeed returns the seed that a repro file names, or else 1.
func (s *Scenario) FirstSeed() uint64 { return *cmp.Or(s.seed, new(uint64(1))) }

func (s *Scenario) seedsFor(options Options) seedRange {
	seeds := seedRange{1, cmp.Or(options.Seeds, s.seeds), options.Shard}
	if options.SeedFrom != "" {
		const room = 1e12 // short enough to type, and exact in any reader of JSON
		hash := sha256.Sum256([]byte(options.SeedFrom))
		seeds.first = 1 + binary.BigEndian.Uint64(hash[:])%room
	}
	switch {
	case s.unrunnable:
		seeds.total = 0
	case options.Seed != nil || options.Seeds == 0 && s.seed != nil:
		seeds.first, seeds.total = *cmp.Or(options.Seed, s.seed), 1
	case options.For > 0:
		seeds.total = MaxSeeds
	}
	return seeds
}

// count returns how many are this shard's.
func (r seedRange) count() int {
	shards := max(1, r.shard.Count)
	return (r.total + shards - max(1, r.shard.Index)) / shards
}

func (r seedRange) at(i int) uint64 {
	return r.first + uint64(i)*uint64(max(1, r.shard.Count)) + uint64(max(1, r.shard.Index)-1)
}

// shardOf leaves paths out of the fingerprint, since machines may differ in those.
func (s *Scenario) shardOf(seeds seedRange) *reports.Shard {
	if seeds.shard.Count == 0 {
		return nil
	}
	settings := s.written.Clone()
	settings.Keep(func(f document.Field) bool { return f.Key != "definitions" && f.Key != "base" })
	text, _ := settings.YAML() // it was read from YAML
	hash := sha256.Sum256(fmt.Append(text, seeds.first, seeds.total, Version(), s.undecided))
	return &reports.Shard{Index: seeds.shard.Index, Count: seeds.shard.Count, Fingerprint: fmt.Sprintf("%x", hash[:12])}
}
