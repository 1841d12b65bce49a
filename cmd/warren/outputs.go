package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
)

// outputs is where run and merge put their results.
type outputs struct {
	cmd                       *cobra.Command
	outcome                   *reports.Outcome
	asJSON                    bool
	junit, markdown, baseline string
	pageFolder                string // empty for no page
	results                   []*reports.Result
}

func addOutputFlags(cmd *cobra.Command, outcome *reports.Outcome) *outputs {
	o, flags := &outputs{cmd: cmd, outcome: outcome}, cmd.Flags()
	addJSONFlag(cmd, &o.asJSON)
	flags.StringVar(&o.junit, "junit", "", "write the result to `FILE` as JUnit XML")
	flags.StringVar(&o.markdown, "markdown", "", "write a summary to `FILE` as Markdown, such as $GITHUB_STEP_SUMMARY")
	flags.StringVar(&o.baseline, "baseline", "", "fail only on what `RESULT`, from an earlier --json, does not have")
	return o
}

func (o *outputs) readBaseline(scenarios int) (*reports.Baseline, error) {
	if o.baseline == "" {
		return nil, nil
	}
	return reports.ReadBaseline(o.baseline, scenarios)
}

// add tells of one result among so many.
func (o *outputs) add(result *reports.Result, among int) {
	o.results, *o.outcome = append(o.results, result), max(*o.outcome, result.Outcome())
	if o.asJSON {
		o.cmd.PrintErrln(result.Headline())
		return
	}
	detail := reports.Surprises
	if among == 1 {
		detail = reports.Figures
	}
	_, _ = fmt.Fprint(color.Output, result.Painted(detail))
}

// finish writes every report that it can.
func (o *outputs) finish() (err error) {
	if o.asJSON {
		err = reports.WriteJSON(o.cmd.OutOrStdout(), o.results)
	} else if len(o.results) > 1 {
		fmt.Println(reports.Summary(o.results))
	}
	if o.junit != "" {
		err = errors.Join(err, reports.WriteReport(o.junit, reports.JUnit(o.results)))
	}
	if o.markdown != "" {
		err = errors.Join(err, reports.WriteReport(o.markdown, reports.Markdown(o.results)))
	}
	if o.pageFolder != "" {
		path := filepath.Join(o.pageFolder, "report.html")
		page, problem := reports.HTML(o.results)
		if problem == nil {
			problem = reports.WriteFile(path, page)
		}
		if err = errors.Join(err, problem); problem == nil {
			o.cmd.PrintErrln("Report:", reports.Printable(path))
		}
	}
	return err
}
