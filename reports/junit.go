package reports

import (
	"encoding/xml"
	"slices"
	"strings"

	"github.com/warren/warren/checkers"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuite struct {
	junitCounts
	Cases  []junitCase `xml:"testcase"`
	Output string      `xml:"system-out"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns a suite for each scenario, with a case for each property checked. What is undecided is an error.
func JUnit(results []*Result) []byte {
	all := struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}{junitCounts: junitCounts{Name: "warren"}}
	for _, r := range results {
		suite := junitSuite{junitCounts: junitCounts{Name: Printable(r.Name), Tests: len(r.Checked)}, Output: r.Text(Figures)}
		for _, property := range r.Checked {
			c := r.junitCase(property)
			if suite.Cases = append(suite.Cases, c); c.Failure != nil {
				suite.Failures++
			} else if c.Error != nil {
				suite.Errors++
			}
		}
		all.Suites = append(all.Suites, suite)
		all.Tests, all.Failures, all.Errors = all.Tests+suite.Tests, all.Failures+suite.Failures, all.Errors+suite.Errors
	}
	data, _ := xml.MarshalIndent(all, "", "  ") // it is only text and numbers
	return slices.Concat([]byte(xml.Header), data, []byte("\n"))
}

func (r *Result) junitCase(property checkers.Property) junitCase {
	c := junitCase{Class: Printable(r.Name), Name: string(property)}
	switch broke, held := r.surprises(); {
	case slices.Contains(broke, property):
		var stories page
		var headings []string
		for _, v := range r.Violations {
			if v.Property == property && !v.Known {
				r.writeViolation(&stories, v)
				headings = append(headings, v.heading())
			}
		}
		if r.Fix != nil {
			r.Fix.write(&stories)
		}
		c.Failure = &junitProblem{Printable(strings.Join(headings, "; ")), stories.String()}
	case slices.Contains(held, property):
		c.Failure = &junitProblem{Message: "expected to fail, but held in " + count(r.Seeds, "seed")}
	case r.Outcome() == Undecided:
		c.Error = &junitProblem{Message: Printable("undecided: " + strings.Join(r.Undecided, "; "))}
	}
	return c
}
