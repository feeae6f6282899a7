// Package accesslog reads the request logs of web servers and load balancers. Each kind is a template of
// variables: the common and combined formats, AWS's ALB, and whatever nginx or Apache is configured to write.
package accesslog

import (
	"slices"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

// Definition declares the format.
func Definition() format.Definition {
	return format.Definition{
		Name: "access-log",
		Doc: "Each line is a request in the common or combined format of Apache and nginx, with the columns " +
			"`" + combined().names() + "`. `-` is NULL. A table may declare any of them, by name.",
		ReadOptions: []option.Spec{LogFormat.Spec, format.Charset.Spec},
		Columns:     combined().fields(false),
		Hidden:      hiddenColumns,
		Recognize:   combined().recognize,
		Infer:       inferTable,
		Open:        open,
	}
}

func chosen(v option.Values) (*dialect, error) {
	if !LogFormat.In(v) {
		return combined(), nil
	}
	t, err := compilePasted(LogFormat.Of(v))
	if err != nil {
		return nil, LogFormat.Errorf(v, "%v", err)
	}
	return dialectOf("the log_format", t), nil
}

func hiddenColumns(v option.Values) []column.Field {
	d, err := chosen(v)
	if err != nil {
		return nil // Open reports it
	}
	return d.fields(true)
}

func open(s format.Schema, v option.Values) (format.Format, error) {
	d, err := chosen(v)
	if err != nil {
		return nil, err
	}
	return d.open(s)
}

// inferTable shows the column vhost if a line of the sample has one.
func inferTable(sample format.Sample, _ format.Schema, v option.Values) (format.Inference, error) {
	d, err := chosen(v)
	if err != nil {
		return format.Inference{}, err
	}
	found := format.Inference{Columns: d.fields(false), Certain: true}
	if d == combined() {
		values := make([]string, d.values)
		for line := range sample.Lines() {
			if host, _ := cutVirtualHost(line); host != "" && d.cut(line, values) == nil && values[len(values)-1] != "" {
				found.Columns = slices.Insert(found.Columns, 0, vhostColumn)
				break
			}
		}
	}
	return found, nil
}
