package scenarios

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

const (
	day          = 24 * time.Hour
	longestTime  = amqp.LongestTTL * time.Millisecond
	longestValue = 100 // bytes
	halfAndHalf  = sim.Certain / 2
	number       = `(\d[\d_]{0,24}(?:\.\d{1,18})?|\.\d{1,18})`
)

var (
	timeUnits = map[string]sim.Time{
		"ns": 1, "us": time.Microsecond, "µs": time.Microsecond, "μs": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hour": time.Hour, "hours": time.Hour, "d": day, "day": day, "days": day,
	}
	bitsPerUnit  = map[string]int64{"kbit": 1e3, "mbit": 1e6, "gbit": 1e9, "kb": 8e3, "mb": 8e6, "gb": 8e9}
	bytesPerUnit = map[string]int64{"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40}

	sizePattern      = regexp.MustCompile(`^` + number + `\s*(\w*[bB])$`)
	timePart         = regexp.MustCompile(`^\s*` + number + `\s*(\pL+)`)
	chancePattern    = regexp.MustCompile(`^` + number + `\s*%$`)
	ratePattern      = regexp.MustCompile(`^` + number + `\s*/\s*(.+)$`)
	bandwidthPattern = regexp.MustCompile(`^` + number + `\s*(\w(?:B|(?i:bit)))/[sS]$`) // Mb/s could be either
)

// scaled returns a matched number times a factor, exactly.
func scaled(digits string, factor int64) *big.Rat {
	value, _ := new(big.Rat).SetString(strings.ReplaceAll(digits, "_", ""))
	return value.Mul(value, big.NewRat(factor, 1))
}

// wholePart reports false if the value is over most.
func wholePart(value *big.Rat, most int64) (int64, bool) {
	return new(big.Int).Quo(value.Num(), value.Denom()).Int64(), value.Cmp(big.NewRat(most, 1)) <= 0
}

func durationOf(text string) (sim.Time, error) {
	total, rest := new(big.Rat), text
	for part := timePart.FindStringSubmatch(rest); part != nil && len(text) <= longestValue; part = timePart.FindStringSubmatch(rest) {
		unit, known := timeUnits[strings.ToLower(part[2])]
		if !known || part[2] == "M" { // RabbitMQ's own M is a month
			break
		}
		total.Add(total, scaled(part[1], int64(unit)))
		rest = rest[len(part[0]):]
	}
	if text != "0" && (rest != "" || text == "") {
		return 0, document.Problemf("must be a time with a unit, such as 250us, 2ms, 1.5s, 2min, 5h or 10d, not %q", text)
	}
	nanos, fits := wholePart(total, int64(longestTime))
	if !fits {
		return 0, document.Problem("must be at most ten years")
	}
	return sim.Time(nanos), nil
}

// TimeFlag is a flag that takes times as a file does.
type TimeFlag time.Duration

// Set implements pflag.Value.
func (f *TimeFlag) Set(text string) error {
	length, err := durationOf(text)
	*f = TimeFlag(length)
	return err
}

func (f *TimeFlag) String() string {
	if *f == 0 {
		return "0" // which help does not show as a default
	}
	return time.Duration(*f).String()
}

// Type implements pflag.Value.
func (*TimeFlag) Type() string { return "duration" }

func parseDuration(n *document.Node) (sim.Time, error) { return durationOf(n.Text) }

func parseChance(n *document.Node) (sim.Chance, error) {
	if parts := chancePattern.FindStringSubmatch(n.Text); parts != nil {
		if chance, fits := wholePart(scaled(parts[1], int64(sim.Certain/100)), int64(sim.Certain)); fits {
			return sim.Chance(chance), nil
		}
	}
	if n.Text == "0" {
		return 0, nil
	}
	return 0, document.Problemf("must be a percentage from 0%% to 100%%, with its sign, not %q", n.Text)
}

func parseRate(n *document.Node) (app.Rate, error) {
	problem := document.Problemf("must be a rate above zero, such as 200/s, 5/min or 1/10s, not %q", n.Text)
	parts := ratePattern.FindStringSubmatch(n.Text)
	if parts == nil {
		return app.Rate{}, problem
	}
	per, err := durationOf(parts[2])
	if err != nil {
		per, err = durationOf("1" + parts[2])
	}
	messages := scaled(parts[1], 1)
	if err != nil || per == 0 || messages.Sign() == 0 {
		return app.Rate{}, problem
	}
	gap := new(big.Rat).Quo(big.NewRat(int64(per), 1), messages)
	if nanos, fits := wholePart(gap, int64(longestTime)); !fits || nanos == 0 || !gap.Num().IsInt64() || gap.Denom().Cmp(big.NewInt(app.MostMessagesInARate)) > 0 {
		return app.Rate{}, document.Problem("must be from one in ten years to one a nanosecond, with few decimals")
	}
	return app.Rate{Messages: gap.Denom().Uint64(), Per: sim.Time(gap.Num().Int64())}, nil
}

type bytesPerSecond int64

func parseBandwidth(n *document.Node) (bytesPerSecond, error) {
	if parts := bandwidthPattern.FindStringSubmatch(n.Text); parts != nil {
		if bits, fits := wholePart(scaled(parts[1], bitsPerUnit[strings.ToLower(parts[2])]), 1e12); fits && bits >= 8e3 {
			return bytesPerSecond(bits / 8), nil
		}
	}
	return 0, document.Problemf("must be a speed from 1kB/s to 1000Gbit/s, such as 1Gbit/s or 50MB/s, not %q", n.Text)
}

type byteCount int64

func parseByteCount(n *document.Node) (byteCount, error) {
	if parts := sizePattern.FindStringSubmatch(n.Text); parts != nil {
		if bytes, fits := wholePart(scaled(parts[1], bytesPerUnit[strings.ToLower(parts[2])]), 1<<60); fits && bytes > 0 {
			return byteCount(bytes), nil
		}
	}
	return 0, document.Problemf("must be a size above zero with a unit, such as 500kB, 64MB or 2GiB, not %q", n.Text)
}

// bodySize is bytes, with a unit or without.
type bodySize int64

func parseBodySize(n *document.Node) (bodySize, error) {
	if bytes, err := strconv.ParseUint(strings.ReplaceAll(n.Text, "_", ""), 10, 40); err == nil {
		return bodySize(bytes), nil
	}
	bytes, err := parseByteCount(n)
	return bodySize(min(bytes, 1<<40)), err
}

func parseWork(n *document.Node) (app.Work, error) {
	var work app.Work
	var err error
	switch bounds := n.Get("uniform").Elements(); {
	case n.Kind == document.Scalar:
		work.Low, err = parseDuration(n)
		work.High = work.Low
	case len(n.Fields) == 1 && n.Get("exponential") != nil:
		work.Mean, err = parseDuration(n.Get("exponential"))
		if work.Mean > 30*day {
			err = document.Problem("must have a mean of at most 30 days")
		}
	case len(n.Fields) == 1 && len(bounds) == 2:
		if work.Low, err = parseDuration(bounds[0]); err == nil {
			work.High, err = parseDuration(bounds[1])
		}
		if err == nil && work.Low > work.High {
			err = document.Problem("must give the shorter time first")
		}
	default:
		err = document.Problem("must be a time such as 2ms, or {uniform: [1ms, 5ms]}, or {exponential: 2ms}")
	}
	return work, err
}

func parseNode(n *document.Node) (history.NodeID, error) {
	if node, ok := topology.ParseNode(strings.ToLower(n.Text)); ok {
		return node, nil
	}
	return 0, document.Problemf("must be a node such as n1 or n2, not %q", n.Text)
}

func parseMessage(n *document.Node) (history.MessageID, error) {
	id, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(n.Text), "m"), 10, 32)
	if err != nil || id == 0 {
		return 0, document.Problemf("must be a message such as m17, not %q", n.Text)
	}
	return history.MessageID(id), nil
}

// parseSpan reads m17 or m17-m20.
func parseSpan(n *document.Node) (span app.Span, err error) {
	first, last, isRange := strings.Cut(n.Text, "-")
	if !isRange {
		last = first
	}
	span.First, _ = parseMessage(plain(strings.TrimSpace(first)))
	if span.Last, _ = parseMessage(plain(strings.TrimSpace(last))); span.First == 0 || span.Last < span.First {
		return span, document.Problemf("must be a message such as m17, or a range such as m17-m20, not %q", n.Text)
	}
	return span, nil
}

func parsePriority(n *document.Node) (policyPriority, error) {
	priority, err := strconv.ParseInt(strings.ReplaceAll(n.Text, "_", ""), 10, 64)
	if err != nil {
		return 0, document.Problemf("must be a whole number, not %q", n.Text)
	}
	return policyPriority(priority), nil
}

func parsePolicyTarget(n *document.Node) (policyTarget, error) {
	i, err := document.Choose(n.Text, topology.PolicyTargets)
	return policyTarget(topology.PolicyTargets[i]), err
}

func parseProperty(n *document.Node) (checkers.Property, error) {
	names := phrase.Names(checkers.Properties())
	i, err := document.Choose(n.Text, names)
	return checkers.Property(names[i]), err
}

var partitionHandlings = []string{broker.Ignore: "ignore", broker.PauseMinority: "pause_minority", broker.Autoheal: "autoheal"}

func parsePartitionHandling(n *document.Node) (broker.PartitionHandling, error) {
	i, err := document.Choose(n.Text, partitionHandlings)
	return broker.PartitionHandling(i), err
}

func parseTable(n *document.Node) (amqp.Table, error) {
	if n.Kind != document.Map {
		return nil, document.Problem("must be a map of keys and values")
	}
	table := amqp.Table{}
	for _, field := range n.Fields {
		table[field.Key] = tableValue(field.Value)
	}
	return table, nil
}

func tableValue(n *document.Node) any {
	switch {
	case n.Kind == document.Null:
		return nil
	case n.Kind == document.Map:
		table, _ := parseTable(n) // it refuses only what is not a map
		return table
	case n.Kind == document.List:
		items := []any{}
		for _, item := range n.Items {
			items = append(items, tableValue(item))
		}
		return items
	case n.Quoted:
		return n.Text
	case strings.EqualFold(n.Text, "true") || strings.EqualFold(n.Text, "false"):
		return strings.EqualFold(n.Text, "true")
	}
	if whole, err := strconv.ParseInt(strings.ReplaceAll(n.Text, "_", ""), 10, 64); err == nil {
		return whole
	}
	if fraction, err := strconv.ParseFloat(n.Text, 64); err == nil && strings.ContainsAny(n.Text, "0123456789") {
		return fraction
	}
	return n.Text
}
