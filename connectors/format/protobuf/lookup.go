package protobuf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Message returns the schema of a message, whose name may lack its package. With no name, the file must have only one at its top.
func (f File) Message(name string) (*Schema, error) {
	if top := f.descriptor.Messages(); name == "" && top.Len() == 1 {
		return newSchema(top.Get(0))
	}
	name = strings.TrimPrefix(name, ".")
	var names []string
	for _, m := range appendMessages(nil, f.descriptor.Messages()) {
		if full := string(m.FullName()); full == name || full == string(f.descriptor.Package())+"."+name {
			return newSchema(m)
		}
		names = append(names, string(m.FullName()))
	}
	if len(names) == 0 {
		return nil, errors.New("it declares no message")
	} else if name != "" {
		return nil, fmt.Errorf("it has none named %q; choose from %.400s", name, strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("say which of its messages is meant, with the option message: %.400s", strings.Join(names, ", "))
}

func appendMessages(all []protoreflect.MessageDescriptor, messages protoreflect.MessageDescriptors) []protoreflect.MessageDescriptor {
	for i := range messages.Len() {
		if m := messages.Get(i); !m.IsMapEntry() {
			all = appendMessages(append(all, m), m.Messages())
		}
	}
	return all
}

// MessageAt returns the schema of the message that some Indexes lead to.
func (f File) MessageAt(indexes []int) (*Schema, error) {
	var found protoreflect.MessageDescriptor
	among := f.descriptor.Messages()
	for _, i := range indexes {
		declared := f.declaredIn(among)
		if i < 0 || i >= len(declared) {
			return nil, fmt.Errorf("it has no message at the indexes %v", indexes)
		}
		found, among = declared[i], declared[i].Messages()
	}
	return newSchema(found)
}

// Indexes returns the place of a message among those of its file, and then among those of each message that it is nested in.
func (f File) Indexes(s *Schema) (indexes []int) {
	for m := s.descriptor; m != nil; m, _ = m.Parent().(protoreflect.MessageDescriptor) {
		parent := m.Parent().(interface {
			Messages() protoreflect.MessageDescriptors
		})
		indexes = slices.Insert(indexes, 0, slices.Index(f.declaredIn(parent.Messages()), m))
	}
	return indexes
}

// declaredIn returns those messages that the file's text declares, which are the ones that a schema registry counts.
func (f File) declaredIn(messages protoreflect.MessageDescriptors) (declared []protoreflect.MessageDescriptor) {
	for i := range messages.Len() {
		if m := messages.Get(i); !m.IsMapEntry() || f.spellsEntries {
			declared = append(declared, m)
		}
	}
	return declared
}
