package reports

import (
	"encoding/json"
	"errors"
	"math"
	"math/bits"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

// latencies has an exact mean and longest, and percentiles to within 1%.
type latencies struct {
	histogram       *hdr.Histogram // of microseconds; nil until there is something in it
	sumHigh, sumLow uint64
	longest         time.Duration
}

// makeRoom starts with a histogram for some seconds. One for any duration takes 47 kB, for each queue in each seed.
func (l *latencies) makeRoom(microseconds int64) {
	const usual, longest = 1<<24 - 1, math.MaxInt64 / int64(time.Microsecond)
	room := longest
	if microseconds <= usual {
		room = usual
	}
	if old := l.histogram; old == nil || old.HighestTrackableValue() < room {
		if l.histogram = hdr.New(1, room, 2); old != nil {
			l.histogram.Merge(old)
		}
	}
}

func (l *latencies) addToSum(high, low uint64) {
	var carry uint64
	l.sumLow, carry = bits.Add64(l.sumLow, low, 0)
	l.sumHigh += high + carry
}

func (l *latencies) add(latency time.Duration) {
	l.makeRoom(latency.Microseconds())
	_ = l.histogram.RecordValue(latency.Microseconds()) // it has the room
	l.addToSum(0, uint64(latency))
	l.longest = max(l.longest, latency)
}

func (l *latencies) merge(other *latencies) {
	if other.histogram != nil {
		l.makeRoom(other.histogram.HighestTrackableValue())
		l.histogram.Merge(other.histogram)
		l.addToSum(other.sumHigh, other.sumLow)
		l.longest = max(l.longest, other.longest)
	}
}

func (l *latencies) mean() time.Duration {
	if l.histogram == nil {
		return 0
	}
	mean, _ := bits.Div64(l.sumHigh, l.sumLow, uint64(l.histogram.TotalCount()))
	return time.Duration(mean)
}

func (l *latencies) percentile(percent float64) time.Duration {
	if l.histogram == nil {
		return 0
	}
	return min(l.longest, time.Duration(l.histogram.ValueAtPercentile(percent))*time.Microsecond)
}

type latenciesJSON struct {
	Counts  [][2]int64    `json:"counts"` // microseconds, and how many
	SumHigh uint64        `json:"sum_high,string"`
	SumLow  uint64        `json:"sum_low,string"`
	Longest time.Duration `json:"longest,string"`
}

func (l *latencies) MarshalJSON() ([]byte, error) {
	written := latenciesJSON{SumHigh: l.sumHigh, SumLow: l.sumLow, Longest: l.longest}
	if l.histogram != nil {
		for _, bar := range l.histogram.Distribution() {
			if bar.Count > 0 {
				written.Counts = append(written.Counts, [2]int64{bar.From, bar.Count})
			}
		}
	}
	return json.Marshal(written)
}

func (l *latencies) UnmarshalJSON(data []byte) error {
	var written latenciesJSON
	err := json.Unmarshal(data, &written)
	l.sumHigh, l.sumLow, l.longest = written.SumHigh, written.SumLow, written.Longest
	for _, bar := range written.Counts {
		l.makeRoom(bar[0])
		err = errors.Join(err, l.histogram.RecordValues(bar[0], bar[1]))
	}
	if err == nil && l.histogram != nil && (l.histogram.TotalCount() <= 0 || l.sumHigh >= uint64(l.histogram.TotalCount())) {
		return errors.New("its latencies do not add up")
	}
	return err
}
