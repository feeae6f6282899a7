package main

import (
	"encoding/json"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/rogpeppe/go-internal/testscript"
)

// writeParquet converts JSON Lines of readings, two to a row group: parquet FROM TO
func writeParquet(ts *testscript.TestScript, _ bool, args []string) {
	type reading struct {
		ID     int32   `json:"id" parquet:"id"`
		Sensor string  `json:"sensor" parquet:"sensor"`
		Level  float64 `json:"level" parquet:"level"`
		At     int64   `json:"at" parquet:"at,timestamp(millisecond)"`
	}
	var rows []reading
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		var row reading
		ts.Check(json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	ts.Check(parquet.WriteFile(ts.MkAbs(args[1]), rows, parquet.MaxRowsPerRowGroup(2)))
}
