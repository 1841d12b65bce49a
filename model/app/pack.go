package app

import (
	"maps"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// PackConfig says how a producer packs messages into one publish. Those that are addressed alike go together.
type PackConfig struct {
	Size int      `yaml:"size" usual:"required" doc:"A batch is published once it has this many"`
	Wait sim.Time `yaml:"wait" usual:"for ever" doc:"Or once its first has waited this long"`
}

// packer holds a producer's part-filled batches. Its methods do nothing on nil.
type packer struct {
	producer *producer
	filling  map[int]*pack // by variant
	count    int
}

type pack struct {
	items []history.MessageID
	timer *sim.Timer
}

func newPacker(p *producer) *packer {
	if p.config.Batch == nil {
		return nil
	}
	return &packer{producer: p, filling: map[int]*pack{}}
}

func (k *packer) add(id history.MessageID) {
	p, variant := k.producer, k.producer.source.variantOf(id)
	if k.filling[variant] == nil {
		k.filling[variant] = &pack{timer: p.process.NewTimer(func() {
			k.flush(variant)
			p.pump()
		})}
	}
	open := k.filling[variant]
	open.items, k.count = append(open.items, id), k.count+1
	switch config := p.config.Batch; {
	case len(open.items) == config.Size:
		k.flush(variant)
	case len(open.items) == 1 && config.Wait > 0:
		open.timer.SetAfter(config.Wait)
	}
}

func (k *packer) flush(variant int) {
	p, full := k.producer, k.filling[variant]
	content := *p.config.Variants[variant].Content
	content.Size *= len(full.items)
	id := p.env.newBatch(full.items)
	for _, item := range full.items {
		p.note(history.Packed, item).Parent = id
	}
	message := amqp.Message{Business: id, ID: uint32(id), Content: p.env.Contents.Add(&content)}
	p.ready = append(p.ready, outgoing{Message: message, size: int32(content.WireSize())})
	k.count -= len(full.items)
	full.items = nil
	full.timer.Stop()
}

func (k *packer) len() int {
	if k == nil {
		return 0
	}
	return k.count
}

func (k *packer) items() (all []history.MessageID) {
	if k != nil {
		for _, variant := range slices.Sorted(maps.Keys(k.filling)) {
			all = append(all, k.filling[variant].items...)
		}
	}
	return all
}

func (k *packer) forget() {
	if k != nil {
		clear(k.filling)
		k.count = 0
	}
}
