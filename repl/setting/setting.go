// Package setting declares each setting once, for flags, SET, help and the manual, and holds their values.
package setting

import (
	"fmt"
	"math"
	"strings"
	"time"
	_ "time/tzdata" // so that time-zone works on a machine with no zone files

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner"
	"github.com/streamsql/streamsql/repl/runtime/restart"
)

const (
	maxWorkers = 1024
	// leastMemoryLimit is enough for the buffers that any query needs.
	leastMemoryLimit = 32_000_000
)

// The values of Format, Emit and OnChange, of which the first is the default.
var (
	Formats  = []string{"table", "csv", "jsonl", "markdown", "record", "bars", "line"}
	Emits    = []string{"auto", "changes", "complete", "final"}
	Policies = xslices.Map(restart.Policies, func(p restart.Policy) string { return string(p) })
)

// The settings. Each is a flag and a key of SET; its aliases are Flink's and DuckDB's names for it.
var (
	Format = option.Enum(option.Spec{Name: "format", Default: Formats[0],
		Doc: "how results print: table, csv, jsonl, markdown, record, bars or line"}, Formats...)
	Emit = option.Enum(option.Spec{Name: "emit", Default: Emits[0],
		Doc: "how a result that changes is printed: auto, changes, complete or final"}, Emits...)
	BatchInterval = option.New(option.Spec{Name: "batch-interval", Default: scheduler.DefaultInterval.String(),
		Doc: "the time between batches"}, "a length of time of 1ms or more, such as 250ms", parseInterval)
	BatchRows = option.Int(option.Spec{Name: "batch-rows",
		Doc: "the most rows that a batch takes from each source; automatic by default"}, 1, 1<<40)
	Parallelism = option.Int(option.Spec{Name: "parallelism", Aliases: []string{"parallelism.default", "threads"},
		Doc: "the number of workers; by default, one for each core"}, 1, maxWorkers)
	ConcurrentJobs = option.Int(option.Spec{Name: "concurrent-jobs", Default: "1",
		Doc: "how many outputs of a statement set run side by side"}, 1, maxWorkers)
	MemoryLimit = option.New(option.Spec{Name: "memory-limit", Aliases: []string{"memory_limit"},
		Doc: "the memory limit for all jobs and tables; by default, 75% of RAM or of the cgroup's limit"},
		"a size of 32MB or more, such as 4GB", parseMemoryLimit)
	StateMemory = option.New(option.Spec{Name: "state-memory",
		Doc: "how much state all jobs keep in memory before it goes to disk; by default, 40% of memory-limit"},
		"a size such as 1GB", parseSize)
	TempDir = option.New(option.Spec{Name: "temp-dir", Aliases: []string{"temp_directory"},
		Doc: "the folder for state on disk if there is no checkpoint; by default, the system's temporary folder"}, "a folder on this machine", parseFolder)
	OnError = option.Enum(option.Spec{Name: "on-error", Default: Fail,
		Doc: "what to do at a record that cannot be decoded or computed: fail or skip"}, Fail, Skip)
	OnLate = option.Enum(option.Spec{Name: "on-late",
		Doc: "what to do at a late row: fail or skip; by default, fail only if its source is finite"}, Fail, Skip)
	DeadLetter = option.Text(option.Spec{Name: "dead-letter",
		Doc: "a file to which skipped records are appended, as JSON Lines; by default, dead-letters.jsonl in the checkpoint folder"})
	Checkpoint = option.New(option.Spec{Name: "checkpoint", Aliases: []string{"execution.checkpointing.dir", "state.checkpoints.dir"},
		Doc: "a folder in which jobs save their positions and state, so that a restart continues from there"}, "a folder on this machine", parseFolder)
	CheckpointInterval = option.New(option.Spec{Name: "checkpoint-interval", Aliases: []string{"execution.checkpointing.interval"},
		Default: scheduler.DefaultCheckpointInterval.String(), Doc: "the time between checkpoints"}, "a length of time of 1ms or more, such as 10s", parseInterval)
	OnChange = option.Enum(option.Spec{Name: "on-change", Default: string(restart.Refuse),
		Doc: "what to do if an edited query does not fit its checkpoint: refuse, replay or reset"}, Policies...)
	Once = option.Bool(option.Spec{Name: "once", Default: "false",
		Doc: "read only the input that is there now and then stop, leaving windows open"})
	TimeZone = option.New(option.Spec{Name: "time-zone", Aliases: []string{"table.local-time-zone", "timezone"}, Default: "UTC",
		Doc: "the zone of local times and days"}, "a zone such as Europe/Paris or +08:00", parseZone)
	StateTTL = option.Duration(option.Spec{Name: "state-ttl", Aliases: []string{"table.exec.state.ttl"},
		Doc: "how long unused state is kept; forever if unset or 0"})
	IdleTimeout = option.Duration(option.Spec{Name: "idle-timeout", Aliases: []string{"table.exec.source.idle-timeout"},
		Doc: "how long a quiet partition holds the watermark back; forever if unset or 0"})
	IdleAdvance = option.Bool(option.Spec{Name: "idle-advance", Default: "false",
		Doc: "advance the watermark with the clock while all partitions are idle; idle-timeout then defaults to 10s"})
	AllowedLateness = option.Duration(option.Spec{Name: "allowed-lateness", Aliases: []string{"table.exec.emit.allow-lateness"},
		Doc: "how long a closed window is kept, so that a late row corrects it"})
	EarlyResults = option.Bool(option.Spec{Name: "early-results", Aliases: []string{"table.exec.emit.early-fire.enabled"}, Default: "false",
		Doc: "update a window's result while it is open"})
	IntegerDivision = option.Bool(option.Spec{Name: "integer-division", Default: "false",
		Doc: "make / and AVG of integers truncate, as in Flink"})
)

// What a bad record or a late row does.
const (
	Fail = "fail"
	Skip = "skip"
)

// Specs declares every setting, for flags and documentation.
func Specs() []option.Spec {
	return []option.Spec{
		Format.Spec, Emit.Spec, BatchInterval.Spec, BatchRows.Spec, Parallelism.Spec, ConcurrentJobs.Spec, MemoryLimit.Spec,
		StateMemory.Spec, TempDir.Spec,
		OnError.Spec, OnLate.Spec, DeadLetter.Spec, Checkpoint.Spec, CheckpointInterval.Spec, OnChange.Spec,
		Once.Spec, TimeZone.Spec,
		StateTTL.Spec, IdleTimeout.Spec, IdleAdvance.Spec, AllowedLateness.Spec, EarlyResults.Spec, IntegerDivision.Spec,
	}
}

// Find returns the setting that has a name or an alias.
func Find(name string) (option.Spec, bool) {
	for _, spec := range Specs() {
		if spec.IsCalled(name) {
			return spec, true
		}
	}
	return option.Spec{}, false
}

func parseInterval(s string) (time.Duration, bool) {
	d, ok := text.ParseDuration(s)
	return d, ok && d >= time.Millisecond
}

func parseSize(s string) (int64, bool) {
	n, err := humanize.ParseBytes(s)
	return int64(n), err == nil && 0 < n && n <= math.MaxInt64
}

func parseMemoryLimit(s string) (int64, bool) {
	n, ok := parseSize(s)
	return n, ok && n >= leastMemoryLimit
}

// parseFolder takes a path, or Flink's file: URL of one.
func parseFolder(s string) (string, bool) {
	path := strings.TrimPrefix(s, "file://")
	return path, !strings.Contains(path, "://")
}

func parseZone(name string) (*time.Location, bool) {
	zone, err := text.LoadZone(name)
	return zone, err == nil
}

// Settings holds a value for each setting, and never changes. Its zero value has the defaults.
type Settings struct {
	given []option.Given
	// Values is what each setting's Of reads.
	Values option.Values
}

// With returns the settings with one changed. Its error is an *option.Error.
func (s Settings) With(given option.Given) (Settings, error) {
	return newSettings(append(s.without(given.Name), given))
}

// WithDefault returns the settings with one as it is in defaults.
func (s Settings) WithDefault(spec option.Spec, defaults Settings) (Settings, error) {
	if spec.In(defaults.Values) {
		return s.With(spec.Given(defaults.Values))
	}
	return newSettings(s.without(spec.Name))
}

func newSettings(given []option.Given) (Settings, error) {
	values, err := option.Bind("SET", Specs(), given)
	return Settings{given, values}, err
}

func (s Settings) without(name string) []option.Given {
	spec, _ := Find(name)
	return xslices.Filter(s.given, func(g option.Given) bool { return !spec.IsCalled(g.Name) })
}

// Env returns what functions depend on.
func (s Settings) Env() function.Env {
	return function.Env{Zone: TimeZone.Of(s.Values), IntegerDivision: IntegerDivision.Of(s.Values)}
}

// Planning returns what a plan depends on.
func (s Settings) Planning() planner.Settings {
	return planner.Settings{
		Env:             s.Env(),
		StateTTL:        StateTTL.Of(s.Values),
		EarlyResults:    EarlyResults.Of(s.Values),
		AllowedLateness: AllowedLateness.Of(s.Values),
	}
}

// advanceAfter is the idle timeout that idle-advance implies.
const advanceAfter = 10 * time.Second

// Scheduling returns how batches are run.
func (s Settings) Scheduling() scheduler.Config {
	config := scheduler.Config{
		Interval:       BatchInterval.Of(s.Values),
		BatchRows:      BatchRows.Of(s.Values),
		Workers:        int(Parallelism.Of(s.Values)),
		ConcurrentJobs: int(ConcurrentJobs.Of(s.Values)),
	}
	config.IdleTimeout, config.IdleAdvance, config.Once = IdleTimeout.Of(s.Values), IdleAdvance.Of(s.Values), Once.Of(s.Values)
	if config.IdleAdvance && !IdleTimeout.In(s.Values) {
		config.IdleTimeout = advanceAfter
	}
	config.RepairWatermarks = restart.Policy(OnChange.Of(s.Values)) != restart.Refuse
	return config
}

// Printing returns only the settings that say how a result is shown.
func (s Settings) Printing() (kept Settings) {
	for _, spec := range []option.Spec{Format.Spec, Emit.Spec, TimeZone.Spec} {
		kept, _ = kept.WithDefault(spec, s) // each was valid before
	}
	return kept
}

// Speller formats a setting for a hint, as this user would type it.
type Speller struct{ AtPrompt bool }

// Spell returns how this user gives a setting a value: with SET at the prompt, and otherwise with a flag.
func (s Speller) Spell(name, value string) string {
	if s.AtPrompt {
		return fmt.Sprintf("SET '%s' = '%s'", name, value)
	}
	return fmt.Sprintf("--%s %s", name, value)
}
