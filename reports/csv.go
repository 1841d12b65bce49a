package reports

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren/reports/phrase"
)

// writeCSV begins with a byte-order mark, without which Excel misreads names that are not ASCII.
func writeCSV(path string, rows [][]string) error {
	table := bytes.NewBufferString("\uFEFF")
	if err := csv.NewWriter(table).WriteAll(rows); err != nil {
		return err
	}
	return WriteFile(path, table.Bytes())
}

// cellText keeps a spreadsheet from taking users' text for a formula.
func cellText(text string) string {
	text = Printable(text)
	if _, err := strconv.Atoi(text); err != nil && strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

func cellNumber(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return strconv.FormatFloat(math.Round(value*1e6)/1e6, 'f', -1, 64)
}

// rows has one for each step, which begins at its time.
func (c *chart) rows() [][]string {
	header, columns := []string{"time (seconds)"}, []series{}
	for _, s := range c.series {
		add := func(part string, values []float64) {
			header = append(header, cellText(s.name()+part+" ("+cmp.Or(c.unit, "seconds")+")"))
			columns = append(columns, series{values: values})
		}
		if add(phrase.When(s.low != nil, ", median"), s.values); s.low != nil {
			add(", 10th percentile", s.low)
			add(", 90th percentile", s.high)
		}
	}
	rows := [][]string{header}
	for step := 0; time.Duration(step)*c.step < c.span; step++ {
		row := []string{cellNumber((time.Duration(step) * c.step).Seconds())}
		for i := range columns {
			row = append(row, cellNumber(c.at(&columns[i], step)))
		}
		rows = append(rows, row)
	}
	return rows
}
