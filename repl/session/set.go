package session

import (
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/setting"
)

func (s *Session) set(x *runtime.Execution, st *ast.Set) error {
	if st.Option == nil {
		return showSettings(x)
	}
	if _, ok := setting.Find(st.Option.Key); !ok {
		return foreignSetting(x, st.Option.KeySpan, st.Option.Key)
	}
	return s.change(st.Option.ValueSpan, runtime.GivenOf(*st.Option))
}

func (s *Session) change(at ast.Span, given option.Given) error {
	changed, err := s.settings.With(given)
	if err == nil {
		err = s.Runtime.CheckSettings(changed)
	}
	if err != nil {
		return at.Errorf("%w", err)
	}
	s.settings = changed
	return nil
}

func (s *Session) reset(x *runtime.Execution, st *ast.Reset) (err error) {
	if st.Key == "" {
		s.settings = s.config.Settings
		return nil
	}
	spec, ok := setting.Find(st.Key)
	if !ok {
		return foreignSetting(x, st.KeySpan, st.Key)
	}
	s.settings, err = s.settings.WithDefault(spec, s.config.Settings)
	return err
}

// foreignSetting answers for a name that is not among the settings.
func foreignSetting(x *runtime.Execution, at ast.Span, name string) error {
	family, ok := setting.FindForeign(name)
	switch {
	case name == "ui" || name == "var":
		return at.Errorf("%s cannot be SET, since it holds for the whole process; start streamsql with --%[1]s", name)
	case !ok:
		return unknownSetting(at, name)
	case !family.Harmless:
		return at.Errorf("Flink's setting %q is not supported: %s", name, family.Advice)
	}
	x.Notef("Flink's setting %q has no effect: %s", name, family.Advice)
	return nil
}

func unknownSetting(at ast.Span, name string) error {
	var known []string
	for _, spec := range setting.Specs() {
		known = append(append(known, spec.Name), spec.Aliases...)
	}
	return at.Errorf("there is no setting %q%s", name, suggest.HintOr(name, known, "SET; lists them"))
}

func showSettings(x *runtime.Execution) error {
	var rows [][]string
	for _, spec := range setting.Specs() {
		given := spec.Given(x.Settings.Values)
		if given.Secret {
			given.Value = "(from the environment)"
		}
		rows = append(rows, []string{spec.Name, given.Value})
	}
	return printList(x, []string{"name", "value"}, rows)
}
