// Package prometheus is the sink whose rows are served as metrics: the key of a row gives labels, and each other column a gauge.
package prometheus

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/pending"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// mostSeries bounds the option max-series.
const mostSeries = 1_000_000

var maxSeries = option.Int(option.Spec{Name: "max-series", Default: "10000", Doc: "The maximum number of series. A job that has more fails."}, 1, mostSeries)

// reservedPrefixes begin the metrics of the process itself.
var reservedPrefixes = []string{"streamsql_", "go_", "process_"}

// Connector declares the prometheus connector.
func Connector() connectors.Connector {
	served := new(exporter)
	return connectors.Connector{
		Name: "prometheus", Options: []option.Spec{maxSeries.Spec}, Sink: connectors.Volatile, Mirrors: true,
		New: func(req connectors.Request) (connectors.Table, error) { return newTable(req, served) },
	}
}

func newTable(req connectors.Request, served *exporter) (connectors.Table, error) {
	v, err := option.Bind(req.Owner, []option.Spec{maxSeries.Spec}, req.Options)
	label := "prometheus " + req.Table
	open := func(how connectors.Write) (engine.Sink, error) {
		s, err := newSink(req, how)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", label, err)
		}
		if s.label, s.limit = label, int(maxSeries.Of(v)); req.Metrics != nil {
			return s, served.add(s, req.Metrics)
		} else if !req.Offline {
			req.Notify(fmt.Sprintf("Warning: nothing serves the metrics of %s; start streamsql with --ui PORT.", req.Table))
		}
		return s, nil
	}
	return connectors.Table{Writer: func() (connectors.Writer, error) {
		return connectors.Writer{Label: label, TakesRemovals: true, TakesVariants: true, Mirrors: true, Open: open}, nil
	}}, err
}

func newSink(req connectors.Request, how connectors.Write) (*sink, error) {
	s := &sink{zone: req.Zone, dropped: req.Dropped, stale: req.Stale, key: req.PrimaryKey, rows: map[string]series{}, pending: pending.Batch{Updating: how.Updating, ByPayload: true}}
	if len(s.key) == 0 {
		if s.key = how.Key; !how.Keyed {
			return nil, errors.New("the key of the result gives the labels, and this result has none; use GROUP BY and select all that it groups by, or declare a PRIMARY KEY")
		}
	}
	s.key = slices.SortedFunc(slices.Values(s.key), func(i, j int) int { return strings.Compare(req.Columns[i].Name, req.Columns[j].Name) })
	s.labels = xslices.Map(s.key, func(i int) string { return req.Columns[i].Name })
	validName := regexp.MustCompile(`^_?[a-zA-Z][a-zA-Z0-9_]*$`).MatchString
	if !validName(req.Table) {
		return nil, errors.New("the table's name begins those of its metrics, so it needs letters, digits and underscores only")
	}
	for i, f := range req.Columns {
		name := req.Table + "_" + f.Name
		switch {
		case !validName(f.Name):
			return nil, fmt.Errorf("the column %s cannot name a label or a metric; rename it with AS, using letters, digits and underscores", column.QuoteName(f.Name))
		case slices.Contains(s.key, i):
		case !isGauge(f.Type.Kind) && len(s.key) == 0:
			return nil, fmt.Errorf("the column %s is %s, and a result of one row has only gauges; to make it a label, declare the table with a PRIMARY KEY and INSERT into it", f.Name, f.Type)
		case !isGauge(f.Type.Kind):
			return nil, fmt.Errorf("the column %s is %s, and a gauge must be a number; CAST it, or make it a label by adding it to GROUP BY or the PRIMARY KEY", f.Name, f.Type)
		case slices.ContainsFunc(reservedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
			return nil, fmt.Errorf("%s could be taken for a metric of streamsql itself; give the table another name", name)
		default:
			s.gauges = append(s.gauges, gauge{column: i, name: name, desc: prometheus.NewDesc(name, "A column of a table in streamsql.", s.labels, nil)})
		}
	}
	if len(s.gauges) == 0 {
		return nil, errors.New("every column is part of the key, which leaves none for a gauge; select a number too, such as count(*) AS n")
	}
	return s, nil
}
