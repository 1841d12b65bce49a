package main

import (
	"fmt"
	"strconv"
	"strings"
)

// input writes the text of a file of some size.
type input func(size int) string

func (l *lab) generate(text input, size int, extension string) string {
	return l.write(strconv.Itoa(size)+extension, text(size))
}

// running runs one seed of a scenario that passes.
func running(scenario input) job {
	return func(l *lab, size int) command {
		return l.simulate("run", l.generate(scenario, size, ".yaml"), 1, "--json")
	}
}

func shrinking(l *lab, messages int) command {
	return l.simulate("run", l.generate(lateLoss, messages, ".yaml"), 1, "--fix=false").failing()
}

func plotting(l *lab, messages int) command {
	return l.simulate("plot", l.generate(steady, messages, ".yaml"), 1)
}

func linting(l *lab, queues int) command {
	return l.command("lint", l.generate(export, queues, ".json")).failing()
}

func initialising(l *lab, queues int) command {
	return l.command("init", l.generate(export, queues, ".json"))
}

func sweeping(l *lab, settings int) command {
	prefetches := strings.TrimSuffix(repeat(settings/10, "%d,"), ",")
	return l.simulate("sweep", l.generate(steady, 1000, ".yaml"), 10,
		"--vary", "consumers.sink.instances=1,2,3,4,5,6,7,8,9,10", "--vary", "consumers.sink.prefetch="+prefetches)
}

func merging(l *lab, shards int) command {
	scenario, merge := l.generate(lossyQueues, 20, ".yaml"), l.command("merge", "--json").failing()
	for i := range shards {
		shard := l.simulate("run", scenario, 2*shards, "--shard", fmt.Sprintf("%d/%d", i+1, shards), "--json", "--shrink=false", "--fix=false")
		merge.args = append(merge.args, l.write(fmt.Sprintf("%d-of-%d.json", i+1, shards), string(l.run(shard.failing()).output)))
	}
	return merge
}

// manySeeds has every seed fail, since a failure is more to remember than a pass.
func manySeeds(l *lab, seeds int) command {
	return l.simulate("run", l.generate(lossyQueues, 1, ".yaml"), seeds, "--shrink=false", "--fix=false").failing()
}

// linesOfAMessage is what a steady one takes in a history.
const linesOfAMessage = 7

func recording(l *lab, lines int) command {
	return l.command("replay", l.generate(steady, lines/linesOfAMessage, ".yaml"), "--history", l.path(strconv.Itoa(lines)+".jsonl"))
}

func checking(l *lab, lines int) command {
	l.run(recording(l, lines))
	return l.command("check", l.path(strconv.Itoa(lines)+".jsonl"))
}

func goTesting(test string, seeds int) job {
	return func(l *lab, messages int) command {
		return command{program: l.goTests, cores: 1, args: []string{"-test.run=" + test, fmt.Sprint("-warren.seeds=", seeds), fmt.Sprint("-messages=", messages)}}
	}
}
