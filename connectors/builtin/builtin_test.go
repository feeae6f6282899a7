package builtin

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/alert"
	"github.com/streamsql/streamsql/connectors/format/confluent"
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
)

var update = flag.Bool("update", false, "rewrite the option tables in docs")

func TestManualListsEveryOption(t *testing.T) {
	generated := map[string]string{}
	for _, c := range Registry() {
		if len(c.Options) > 0 {
			generated[cmp.Or(c.Name, c.Function)] = option.Markdown(c.Options)
		}
	}
	for _, f := range records.Formats() {
		if generated[f.Name] = f.Doc + "\n"; len(f.Options)+len(f.ReadOptions) > 0 {
			generated[f.Name] += "\n" + option.Markdown(slices.Concat(f.Options, f.ReadOptions))
		}
	}
	delete(generated, "upsert-kafka") // it has those of kafka, but for one
	generated["alert"] = option.Markdown(alert.Options())
	generated[confluent.Name] = option.Markdown(confluent.Options())
	generated["protobuf"], generated["avro-messages"] = option.Markdown(payload.ProtobufOptions()), option.Markdown(payload.AvroOptions())
	section, listed := regexp.MustCompile("(?s)<!-- options: (\\S+) -->\n.*?<!-- end -->"), map[string]bool{}
	for _, path := range st.Must(filepath.Glob("../../docs/*.md")) {
		page := string(st.Must(os.ReadFile(path)))
		want := section.ReplaceAllStringFunc(page, func(old string) string {
			name := section.FindStringSubmatch(old)[1]
			if listed[name] = true; generated[name] == "" {
				return old
			}
			return "<!-- options: " + name + " -->\n" + generated[name] + "<!-- end -->"
		})
		if page != want && *update {
			st.WantError(t, os.WriteFile(path, []byte(want), 0o666), "")
		} else if page != want {
			t.Errorf("%s is out of date; run go test ./connectors/builtin -update", filepath.Base(path))
		}
	}
	for name := range generated {
		if !listed[name] {
			t.Errorf("the manual lacks <!-- options: %s -->", name)
		}
	}
}

func TestDefine(t *testing.T) {
	for options, want := range map[string]string{
		"":                         `WITH needs the option "connector"`,
		"connector=kafak":          `must be one of blackhole, datagen, filesystem, http, jdbc, kafka, mqtt, nats, postgres-cdc, print, prometheus, socket, stdin, upsert-kafka, not "kafak"`,
		"connector=blackhole x=1":  `connector 'blackhole' has no option "x" (it takes none)`,
		"connector=blackhole":      "connector 'blackhole' can be written to, but not read",
		"connector=socket port=80": "as in 'format' = 'csv'",
		"Connector=DataGen":        "",
	} {
		_, err := st.Readable(Registry().Define(connectors.Env{}, "t", st.Schema(2), st.Options(strings.Fields(options)...)))
		st.WantError(t, err, want)
	}
	schema := connectors.Schema{Metadata: []connectors.Metadata{{Name: "x", Key: "offset"}}}
	_, err := Registry().Define(connectors.Env{}, "t", schema, st.Options("connector=filesystem", "path=a"))
	st.WantError(t, err, `there is no metadata key "offset" (known: file.path, `)
}

func TestCall(t *testing.T) {
	_, err := Registry().Call(connectors.Env{}, "fiel", connectors.Schema{}, nil)
	st.WantError(t, err, `there is no table function "fiel" (known: file, generate, http, kafka, listen, mqtt, nats, postgres_cdc, socket, stdin, tail)`)
	_, err = Registry().Call(connectors.Env{}, "FILE", connectors.Schema{}, st.Options("a", "b"))
	st.WantError(t, err, "argument 2 of file() needs a name")
	_, err = st.Must(Registry().Call(connectors.Env{}, "generate", connectors.Schema{}, nil)).Writer()
	st.WantError(t, err, "generate() can be read, but not written to")
}
