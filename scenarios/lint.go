package scenarios

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios/document"
)

// Rule is the stable name of a kind of finding.
type Rule string

// The rules.
const (
	MissingDeadLetterExchange Rule = "missing-dead-letter-exchange"
	UnroutableDeadLetters     Rule = "unroutable-dead-letters"
	DeadLetterCycle           Rule = "dead-letter-cycle"
	MissingAlternateExchange  Rule = "missing-alternate-exchange"
	DeliveryLimitDrops        Rule = "delivery-limit-drops"
	AtLeastOnceIgnored        Rule = "at-least-once-ignored"
	UnreplicatedQueue         Rule = "unreplicated-queue"
	ManualMirrorSync          Rule = "manual-mirror-sync"
	HiddenPolicy              Rule = "hidden-policy"
	TiedPolicies              Rule = "tied-policies"
	SkippedPolicy             Rule = "skipped-policy"
	BindingToNothing          Rule = "binding-to-nothing"
	RefusedEntry              Rule = "refused-entry"
)

// Finding is something wrong with a topology.
type Finding struct {
	Rule    Rule   `json:"rule"`
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Vhost   string `json:"vhost"`
	Kind    string `json:"kind"` // queue, exchange, policy or binding
	Name    string `json:"name"` // of a binding, its source
	Message string `json:"message"`
}

// Review is what Lint makes of a file.
type Review struct {
	Format      int       `json:"format"`
	File        string    `json:"file"`
	Version     string    `json:"version"`
	Nodes       int       `json:"nodes"`
	Findings    []Finding `json:"findings"`
	NotModelled []string  `json:"not_modelled"`
	Notes       []string  `json:"notes"`
}

type linter struct {
	*survey
	findings []Finding
	policies map[entryKey]*document.Node
}

// Lint finds what is wrong with a scenario or an export without running it.
// A number of nodes that is not zero replaces the scenario's, or the guess for an export.
func Lint(argument string, nodes int) (*Review, error) {
	from, tree, err := readBrokerTree(argument)
	if err != nil {
		return nil, err
	}
	return lint(from, tree, nodes)
}

func lint(from origin, tree *document.Node, nodes int) (*Review, error) {
	s, err := newSurvey(from, tree, nodes)
	if err == nil && len(s.file.Producers)+len(s.file.Consumers) > 0 {
		err = s.compileWorkload()
	}
	if err != nil {
		return nil, err
	}
	l := &linter{survey: s, findings: []Finding{}, policies: map[entryKey]*document.Node{}}
	for _, p := range s.file.Policies {
		l.policies[keyOf(p.Source, s.file.Vhost)] = p.Source
	}
	l.checkRefusals()
	l.checkPolicies()
	l.checkQueues()
	l.checkCycles()
	l.checkAlternates()
	slices.SortStableFunc(l.findings, func(a, b Finding) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	return &Review{
		Format: 1, File: from.argument, Version: s.topology.Profile().Name, Nodes: s.file.Broker.Nodes,
		Findings: l.findings, NotModelled: append([]string{}, s.notModelled()...), Notes: l.assumptions(nodes == 0),
	}, nil
}

// compileWorkload refuses whatever a run would.
func (s *survey) compileWorkload() error {
	return inTurn(s.compileProducers, s.compileConsumers, s.traceWorkload, s.compileFaults, s.compileChaos, s.compileChecks)
}

func (s *survey) notModelled() []string {
	var gaps []*gap
	for i := range s.gaps {
		if g := &s.gaps[i]; g.binding == nil {
			gaps = append(gaps, g)
		}
	}
	return describeGaps(gaps, s.file.Vhost)
}

func (l *linter) assumptions(guessedNodes bool) []string {
	notes := append([]string{}, l.guesses...)
	if l.isExport && guessedNodes {
		notes = append(notes, l.nodesGuess()+"; --nodes changes that")
	}
	if len(l.file.Queues) == 0 {
		notes = append(notes, "there are no queues, so there was little to check")
	}
	return notes
}

func (s *survey) nodesGuess() string {
	if s.file.Broker.Nodes == 1 {
		return "nothing in the export is replicated, so this assumes one node"
	}
	return fmt.Sprintf("the export asks for replicas, so this assumes %d nodes", s.file.Broker.Nodes)
}

func (l *linter) report(rule Rule, at document.Position, kind string, name topology.Name, format string, args ...any) {
	l.findings = append(l.findings, Finding{rule, at.Source, at.Line, name.Vhost, kind, name.Name, fmt.Sprintf(format, args...)})
}

// checkRefusals reports what the broker would not take.
func (l *linter) checkRefusals() {
	for _, m := range l.mended {
		l.report(RefusedEntry, m.why.at, m.noun, keyOf(m.entry, l.file.Vhost).name, "%s", m.why.reason)
	}
	for i := range l.file.Bindings {
		b := &l.file.Bindings[i]
		source := topology.Name{Vhost: cmp.Or(b.Vhost, l.file.Vhost), Name: b.Exchange}
		_, noSource := l.topology.Exchange(source)
		switch refused := l.refusalOf(b); {
		case refused == nil, noSource != nil && strings.HasPrefix(b.Exchange, "amq.rabbitmq."): // the broker or a plugin declares it
		case refused.Code == amqp.NotFound:
			l.report(BindingToNothing, b.Source.Position, "binding", source,
				"%q is bound to %q, but there is %s", b.Destination, l.label(source), refused.Reason)
		default:
			l.report(RefusedEntry, b.Source.Position, "binding", source, "%s", refused.Reason)
		}
	}
}

// Outcome is Unexpected if there is a finding.
func (r *Review) Outcome() reports.Outcome {
	if len(r.Findings) > 0 {
		return reports.Unexpected
	}
	return reports.AsExpected
}

// Text gives each finding a line, in the form that editors can jump to.
func (r *Review) Text() string {
	var out strings.Builder
	say := func(format string, args ...any) {
		out.WriteString(reports.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	for _, f := range r.Findings {
		say("%s: %s: %s", document.Position{Source: f.File, Line: f.Line}, f.Rule, f.Message)
	}
	for _, line := range r.NotModelled {
		say("Note: not modelled: %s", line)
	}
	for _, note := range r.Notes {
		say("Note: %s", note)
	}
	say("%s: %s, as RabbitMQ %s on %s", r.File, counted(len(r.Findings), "finding"), r.Version, counted(r.Nodes, "node"))
	return out.String()
}

func counted(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun + "s"
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// WriteJSON writes the review in format 1.
func (r *Review) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}
