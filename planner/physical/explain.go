package physical

import (
	"fmt"
	"strings"

	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// Explain draws the graph as a tree, with a label for each output. The text ends in a newline.
// A node with several consumers is numbered and drawn once.
func (p *Plan) Explain(labels ...string) string {
	return p.Annotate(func(*Node) string { return "" }, labels...)
}

// Annotate is Explain with a note, such as what was measured, ahead of each node.
func (p *Plan) Annotate(note func(*Node) string, labels ...string) string {
	t := &tree{note: note, consumers: p.Consumers(), marks: map[*Node]int{}}
	for i, o := range p.Outputs {
		fmt.Fprintf(t, "%s [%s]\n", labels[i], o.traits())
		t.draw(o.Node, "", true)
	}
	return t.String()
}

func (o Output) traits() string {
	traits := []string{"endless", changeText(o.Updating)}
	if o.Finite {
		traits[0] = "finite"
	}
	if o.Deferred {
		traits[1] = "at the end"
	}
	if len(o.Keys) > 0 && len(o.Keys[0]) > 0 {
		traits = append(traits, "key "+xslices.Join(o.Keys[0], ", ", func(i int) string { return o.Columns[i].Name }))
	} else if len(o.Keys) > 0 {
		traits = append(traits, "at most one row")
	}
	return strings.Join(traits, "; ")
}

type tree struct {
	strings.Builder
	consumers, marks map[*Node]int
	note             func(*Node) string
}

func (t *tree) draw(n *Node, indent string, last bool) {
	branch, below := "├─ ", "│  "
	if last {
		branch, below = "└─ ", "   "
	}
	t.WriteString(indent + branch)
	if mark := t.marks[n]; mark > 0 {
		fmt.Fprintf(t, "#%d, as above\n", mark)
		return
	}
	if t.consumers[n] > 1 {
		t.marks[n] = len(t.marks) + 1
		fmt.Fprintf(t, "#%d ", t.marks[n])
	}
	fmt.Fprintf(t, "%s%s [%s]\n", t.note(n), strings.ReplaceAll(n.Label, "\n", `\n`), n.traits())
	for i, parent := range n.Parents {
		t.draw(parent, indent+below, i == len(n.Parents)-1)
	}
}

func (n *Node) traits() string {
	traits := changeText(n.Updating)
	if n.Keeps != "" {
		traits += "; " + n.Keeps
	}
	if in := n.Input(); in != nil && len(in.After) > 0 {
		traits += "; read after " + xslices.Join(in.After, ", ", func(first *Input) string { return first.Name })
	}
	if in := n.Input(); in != nil && in.Watermark != nil {
		traits += "; watermark " + plan.Format(in.Watermark)
	}
	return traits
}

func changeText(updating bool) string {
	if updating {
		return "updates"
	}
	return "appends"
}
