package main

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/streamsql/streamsql/connectors/kafka/kafkatest"
	"github.com/streamsql/streamsql/connectors/postgres/pgtest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
)

// s3Recipe is run by TestS3, whose server is slow to start.
const s3Recipe = "An archive to S3"

// standIns print what the recipes show as the output of these programs.
const standIns = "kubectl() { cat kubectl-output; }; docker() { cat docker-output; }\n"

// recipes returns the sections of the cookbook by title.
func recipes() map[string]string {
	sections := map[string]string{}
	for _, section := range strings.Split(string(st.Must(os.ReadFile("../../docs/cookbook.md"))), "\n## ")[1:] {
		title, text, _ := strings.Cut(section, "\n")
		sections[title] = text
	}
	return sections
}

func TestCookbook(t *testing.T) {
	t.Parallel()
	for title, text := range recipes() {
		if title != s3Recipe {
			t.Run(title, func(t *testing.T) {
				t.Parallel()
				followRecipe(t, text)
			})
		}
	}
}

// reader follows one recipe in a folder of its own.
type reader struct {
	t          *testing.T
	dir        string
	env        []string
	slack      *slack
	background *service // nil until the recipe starts one
}

// followRecipe acts on each code block. One that has a name after its language is saved under that name. An sh block is run, in the
// background if it ends in &, and so is the command of a systemd unit. A text block is part of what the last command prints.
func followRecipe(t *testing.T, text string) {
	r := &reader{t: t, dir: t.TempDir(), slack: startSlack(t)}
	r.env = append(os.Environ(), "HOME="+r.dir, "SLACK_WEBHOOK="+r.slack.url, "STREAMSQL_PASSWORD=")
	blocks := codeBlocks(r.provide(text))
	if len(blocks) == 0 {
		t.Fatal("the recipe has no code")
	}
	for i, block := range blocks {
		switch command, inBackground := strings.CutSuffix(block.text, " &"); {
		case block.name != "":
			check(t, os.WriteFile(filepath.Join(r.dir, block.name), []byte(block.text+"\n"), 0o600))
		case block.language == "ini":
			r.start(regexp.MustCompile(`ExecStart=(.*)`).FindStringSubmatch(block.text)[1])
		case block.language == "slack":
			r.background.until(r.slack.messages, block.text)
		case block.language == "sh" && inBackground:
			r.start(command)
		case block.language == "sh" && i+1 < len(blocks) && blocks[i+1].language == "text" && blocks[i+1].name == "":
			r.expect(command, blocks[i+1].text)
		case block.language == "sh":
			r.expect(command, "")
		}
	}
	if r.background != nil {
		r.background.stop(syscall.SIGTERM)
	}
}

// provide starts the servers that a recipe needs, and returns its text with the test's own addresses and paths.
func (r *reader) provide(text string) string {
	for _, program := range regexp.MustCompile(`\b(?:curl|kcat|psql) [-"]`).FindAllString(text, -1) {
		testenv.Need(r.t, strings.Fields(program)[0])
	}
	if strings.Contains(text, "$DATABASE_URL") {
		r.env = append(r.env, "DATABASE_URL="+pgtest.Start(r.t).Login())
	}
	if strings.Contains(text, "localhost:9092") {
		text = strings.ReplaceAll(text, "localhost:9092", kafkatest.Start(r.t, kfake.AllowAutoTopicCreation(), kfake.DefaultNumPartitions(1)).Addr)
	}
	_, port, _ := net.SplitHostPort(testenv.FreeAddr(r.t))
	return strings.NewReplacer("4040", port, "5433", port,
		"/usr/local/bin/", "", "/etc/streamsql/", "", "/var/lib/streamsql/", "", "/var/log/nginx/", "").Replace(text)
}

func (r *reader) shell(script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	r.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-ec", standIns+script)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

func (r *reader) start(command string) { r.background = startService(r.t, r.shell("exec "+command)) }

// expect runs a script, which must print some text. One that asks the service in the background is repeated until it does.
func (r *reader) expect(script, want string) {
	r.t.Helper()
	fault := func() []string {
		out, err := r.shell(script).CombinedOutput()
		if printed := regexp.MustCompile(` +\n`).ReplaceAllString(string(out), "\n"); err != nil || !strings.Contains(printed, want) {
			return []string{script, "printed:", printed, "want:", want}
		}
		return nil
	}
	if r.background != nil && want != "" {
		r.background.until(fault)
	} else if lines := fault(); lines != nil {
		r.t.Fatal(strings.Join(lines, "\n"))
	}
}
