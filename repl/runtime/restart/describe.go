package restart

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/text"
)

// mostMarks bounds the partitions that are listed for one input.
const mostMarks = 20

// Describe says how each job of a folder stands, and checks all that it has saved. The error names any damage.
func Describe(folder *checkpoint.Folder) (string, error) {
	names, err := folder.Jobs()
	if err != nil {
		return "", err
	} else if len(names) == 0 {
		return "No job has a checkpoint yet.", nil
	}
	var jobs []string
	var damage error
	for _, name := range names {
		job, err := folder.Job(name)
		if err == nil {
			err = job.Verify()
		}
		if job.Saved() != nil {
			jobs = append(jobs, describeJob(job, err == nil))
		}
		damage = errors.Join(damage, err)
	}
	return strings.Join(jobs, "\n\n"), damage
}

func describeJob(job *checkpoint.Job, sound bool) string {
	var lines strings.Builder
	m := job.Saved()
	phase := map[checkpoint.Phase]string{checkpoint.Running: "unfinished", checkpoint.Ended: "ended, but not yet published", checkpoint.Finished: "finished"}
	fmt.Fprintf(&lines, "Job %s: %s\n  batch      %d", m.Name, phase[m.Phase], m.Batch)
	if m.Batch > 0 {
		fmt.Fprintf(&lines, ", at %s UTC", m.Time.UTC().Format(time.DateTime))
	}
	fmt.Fprintf(&lines, "\n  logged     %s since\n", text.Count(int64(len(job.Logged())), "batch"))
	for _, in := range m.Inputs {
		describeInput(&lines, in)
	}
	for _, held := range checkpoint.Holds(m.Inputs...) {
		fmt.Fprintf(&lines, "  holds      %s; --drop-slots, with the job's script, drops it\n", held)
	}
	for _, s := range m.States {
		if m.Phase == checkpoint.Running {
			fmt.Fprintf(&lines, "  state      %s: %s, %s on disk", s.Label, text.Count(s.Rows, "row"), humanize.Bytes(uint64(s.Length+s.Disk)))
			if s.Spill != 0 {
				lines.WriteString(", and not loaded into memory")
			}
			lines.WriteString("\n")
		}
	}
	for _, o := range m.Outputs {
		fmt.Fprintf(&lines, "  output     %s\n", o.Label)
	}
	if sound {
		return lines.String() + "  checksums  right"
	}
	return lines.String() + "  checksums  WRONG"
}

func describeInput(w io.Writer, in checkpoint.Input) {
	fmt.Fprintf(w, "  input      %s: %s", in.Name, text.Count(in.Records, "record"))
	switch {
	case in.Ended:
		fmt.Fprint(w, ", to its end")
	case in.Watermark != engine.BeginningOfTime && in.Watermark != engine.EndOfTime:
		fmt.Fprint(w, ", watermark ", time.UnixMicro(in.Watermark).UTC().Format("2006-01-02 15:04:05.000"))
	}
	fmt.Fprintln(w)
	const indent = "               "
	for _, mark := range in.Marks[:min(len(in.Marks), mostMarks)] {
		if mark.Name == "" {
			mark.Name = mark.Partition
		}
		if fmt.Fprintf(w, "%s%s: offset %d", indent, mark.Name, mark.Offset); mark.Line > 0 {
			fmt.Fprintf(w, ", line %d", mark.Line)
		}
		fmt.Fprintln(w)
	}
	if more := len(in.Marks) - mostMarks; more > 0 {
		fmt.Fprintf(w, "%sand %d more\n", indent, more)
	}
}

// Preview says what a job of some name would do if it started now.
func (e *Edit) Preview(name string, choice Choice) string {
	if e.saved == nil {
		return fmt.Sprintf("Job %s is new, and would start from the beginning.", name)
	}
	restore, err := e.Decide(choice)
	if err == nil && !restore.Rebuild {
		err = e.saved.Verify()
	}
	switch {
	case err != nil:
		return fmt.Sprintf("Job %s would be refused: %v", name, err)
	case restore.Skip:
		return strings.Join(restore.Remarks, "\n")
	}
	return strings.Join(append([]string{fmt.Sprintf("Job %s would go on:%s", name, e.Account())}, restore.Remarks...), "\n")
}
