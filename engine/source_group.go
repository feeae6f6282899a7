package engine

import "slices"

// GroupMember is a Source that reads one log together with others, as the tables of a database do.
// A graph cuts all members of a group at the same place in that log, or none of them.
type GroupMember interface {
	Source
	// Join is called before Seek. It reports whether the source reads the same log as first, and so is now in its group.
	Join(first Source) bool
	// Advance is called on a group's first member, before each batch that may read it, and takes the next range of
	// the log. Cut is then called on every member, Ready or not, and returns that member's share.
	Advance(b *Batch, limit Limit) error
}

// sourceGroup is the inputs whose sources have joined the first's.
type sourceGroup []*InputStream

func groupsOf(inputs []*InputStream) (groups []sourceGroup) {
	for _, in := range inputs {
		member, ok := in.Source.(GroupMember)
		if !ok {
			continue
		}
		if i := slices.IndexFunc(groups, func(g sourceGroup) bool { return member.Join(g[0].Source) }); i >= 0 {
			groups[i] = append(groups[i], in)
		} else {
			groups = append(groups, sourceGroup{in})
		}
		in.grouped = true
	}
	return groups
}

// cut fixes the range of every member. They are all left out if any must be.
func (g sourceGroup) cut(b *Batch, allow func(*InputStream) (Limit, bool)) error {
	limit, _ := allow(g[0])
	included := !slices.ContainsFunc(g, func(in *InputStream) bool {
		_, allowed := allow(in)
		return !allowed || in.waiting || in.partitions.ended
	})
	if included {
		if err := g[0].Source.(GroupMember).Advance(b, limit); err != nil {
			return err
		}
	}
	for _, in := range g {
		if err := in.cut(b, limit, included); err != nil {
			return err
		}
	}
	return nil
}
