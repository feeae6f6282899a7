package flinksql

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/engine/text"
)

const kafkaOptions = "topic topic-pattern properties. key.format key.fields-prefix key.json. key.csv. key.avro-confluent. value.fields-include " +
	"scan.bounded. scan.parallelism sink.parallelism sink.delivery-guarantee sink.transactional-id-prefix "

// optionNames lists, for each connector and format, the options that Flink takes with the same
// meaning. One that ends in a dot is a prefix.
var optionNames = map[string]string{
	"filesystem":   "path source.monitor-interval source.path.regex-pattern sink.rolling-policy.",
	"kafka":        kafkaOptions + "key.fields scan.startup. scan.topic-partition-discovery.interval sink.partitioner",
	"upsert-kafka": kafkaOptions + "sink.buffer-flush.",
	"jdbc": "url table-name username password driver connection.max-retry-timeout scan.fetch-size scan.auto-commit " +
		"sink.buffer-flush. sink.max-retries sink.parallelism lookup.cache lookup.partial-cache. lookup.max-retries",
	"datagen":   "rows-per-second number-of-rows fields.",
	"print":     "print-identifier",
	"blackhole": "",

	"json":           "json.",
	"csv":            "csv.field-delimiter csv.quote-character csv.disable-quote-character csv.null-literal csv.ignore-parse-errors",
	"debezium-json":  "debezium-json.ignore-parse-errors debezium-json.timestamp-format.standard debezium-json.schema-include",
	"avro-confluent": "avro-confluent.",
	"parquet":        "parquet.",
	"avro":           "avro.",
	"raw":            "",
}

func takes(owner, key string) bool {
	return slices.ContainsFunc(strings.Fields(optionNames[owner]), func(name string) bool {
		return key == name || strings.HasSuffix(name, ".") && strings.HasPrefix(key, name)
	})
}

// checked returns options if Flink knows them all, with the connector and the format first.
// remedy says what to do about one that it does not know.
func (t *Table) checked(options []Option, remedy string) []Option {
	connector, format := t.connector(), t.format()
	if given, ok := find(options, "format"); ok {
		format = strings.ToLower(string(given))
	}
	if _, ok := optionNames[connector]; !ok {
		refuse(t.Written, "a cluster cannot read or write it; go through Kafka or a folder of files")
	} else if _, ok := optionNames[format]; !ok && format != "" {
		refuse(t.Written, "Flink has no format %s; %s", format, copyFirst)
	}
	result, prefix := []Option{{"connector", Text(connector)}}, ""
	if t.isKafka() {
		prefix = "value."
	}
	if format != "" {
		result = append(result, Option{prefix + "format", Text(format)})
	}
	for _, o := range options {
		switch ofFormat := strings.TrimPrefix(o.Key, "value."); {
		case o.Key == "connector" || o.Key == "format":
		case takes(connector, o.Key):
			result = append(result, o)
		case takes(format, ofFormat):
			result = append(result, Option{prefix + ofFormat, o.Value})
		default:
			refuse(t.Written, "Flink has no counterpart of its option %s; %s", o.Key, remedy)
		}
	}
	return result
}

// take removes an option, and returns its value.
func take(options *[]Option, key string) (Text, bool) {
	value, ok := find(*options, key)
	*options = slices.DeleteFunc(slices.Clone(*options), func(o Option) bool { return o.Key == key })
	return value, ok
}

func takesDuration(key string) bool {
	return slices.ContainsFunc([]string{"interval", "max-past", "retry-timeout", "expire-after-write", "expire-after-access"},
		func(end string) bool { return strings.HasSuffix(key, end) })
}

// sharedOptions restates the options that mean the same to readers and writers.
func (w *writer) sharedOptions(t *Table) []Option {
	options := slices.Clone(t.Options)
	for i, o := range options {
		if d, ok := text.ParseDuration(string(o.Value)); ok && takesDuration(o.Key) {
			options[i].Value = durationOption(d)
		} else if size, err := humanize.ParseBytes(string(o.Value)); err == nil && strings.HasSuffix(o.Key, "file-size") {
			options[i].Value = Text(fmt.Sprint(size, " bytes"))
		}
	}
	switch t.format() {
	case "csv":
		options = withDefault(options, "csv.null-literal", "")
	case "parquet":
		options = withDefault(options, "parquet.utc-timezone", "true")
	}
	if t.isKafka() {
		options = w.kafkaTuning(t, registryLogin(w.kafkaLogin(t, options)))
	} else if t.connector() == "jdbc" {
		options = t.lookupCache(w.jdbcLogin(t, options))
	}
	return options
}

func (w *writer) sourceOptions(t *Table) []Option {
	options := w.sharedOptions(t)
	for _, key := range []string{"csv.header", "overwrite"} { // a header is filtered out by the query
		take(&options, key)
	}
	if t.readsLines() {
		take(&options, "pattern")
		take(&options, "format")
		options = append(options, Option{"format", "raw"})
	}
	switch t.connector() {
	case "filesystem":
		location, _ := take(&options, "path")
		options = append(t.glob(string(location)), options...)
		if _, followed := find(options, "source.monitor-interval"); followed {
			w.note("Flink reads each file of a followed folder once, and misses what is appended: move whole files in, in time order.")
		}
	case "kafka", "upsert-kafka":
		options = w.kafkaRange(t, withDefault(options, "properties.isolation.level", "read_committed"))
	}
	return t.checked(options, "leave that out or, if reading needs it, "+copyFirst)
}

// withScheme returns the URI of an absolute path, or of one in S3.
func withScheme(location Text) Text {
	if strings.HasPrefix(string(location), "s3") {
		return location
	}
	return "file://" + location
}

// glob returns the options for a path, which Flink takes as a folder and a regular expression.
func (t *Table) glob(location string) []Option {
	wild := strings.IndexAny(location, "*?[{")
	if wild < 0 {
		return []Option{{"path", withScheme(Text(location))}}
	} else if strings.Contains(location, gapMark) {
		refuse(t.Written, "a glob cannot come from the environment; pass it with --var")
	}
	var pattern strings.Builder
	for rest, braces := location, 0; rest != ""; {
		length, meaning := 1, regexp.QuoteMeta(rest[:1])
		switch end := strings.IndexByte(rest, ']'); {
		case strings.HasPrefix(rest, "**/"):
			length, meaning = 3, "(.*/)?"
		case strings.HasPrefix(rest, "**"):
			length, meaning = 2, ".*"
		case rest[0] == '*':
			meaning = "[^/]*"
		case rest[0] == '?':
			meaning = "[^/]"
		case rest[0] == '[' && end > 0:
			length, meaning = end+1, strings.Replace(rest[:end+1], "[!", "[^", 1)
		case rest[0] == '{':
			meaning, braces = "(", braces+1
		case rest[0] == ',' && braces > 0:
			meaning = "|"
		case rest[0] == '}' && braces > 0:
			meaning, braces = ")", braces-1
		}
		pattern.WriteString(meaning)
		rest = rest[length:]
	}
	return []Option{{"path", Text("file://" + path.Dir(location[:wild]))}, {"source.path.regex-pattern", Text(pattern.String())}}
}

// sinkOptions returns a sink's options. query is the SELECT that fills it, from which Kafka's transactional id is derived.
func (w *writer) sinkOptions(t *Table, query string) []Option {
	options := w.sharedOptions(t)
	switch t.connector() {
	case "filesystem":
		location, _ := take(&options, "path")
		options = append([]Option{{"path", withScheme(location)}}, options...)
		take(&options, "source.monitor-interval")
		if !w.job.Finite {
			options = withDefault(options, "sink.rolling-policy.rollover-interval", durationOption(time.Minute))
			options = withDefault(options, "sink.rolling-policy.check-interval", durationOption(time.Second))
		}
	case "kafka", "upsert-kafka":
		options = w.kafkaDelivery(t, options, query)
	}
	switch header, _ := take(&options, "csv.header"); {
	case header == "true":
		refuse(t.Written, "Flink writes no CSV header; leave the option out")
	case header == "" && t.format() == "csv" && t.connector() == "filesystem":
		w.note("Flink writes CSV without a header.")
	}
	if t.format() == "parquet" {
		options = withDefault(withDefault(options, "parquet.write.int64.timestamp", "true"), "parquet.timestamp.time.unit", "micros")
	}
	return t.checked(options, "leave that out")
}
