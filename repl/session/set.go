package session

import (
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
)

func (s *Session) set(st *ast.Set) error {
	if st.Option == nil {
		return s.showSettings()
	}
	if _, ok := findSetting(st.Option.Key); !ok {
		return s.foreignSetting(st.Option.KeySpan, st.Option.Key)
	}
	return s.change(st.Option.ValueSpan, givenOf(*st.Option))
}

func (s *Session) change(at ast.Span, given option.Given) error {
	changed, err := s.settings.With(given)
	if err != nil {
		return at.Errorf("%w", err)
	}
	s.settings = changed
	return nil
}

func (s *Session) reset(st *ast.Reset) (err error) {
	if st.Key == "" {
		s.settings = s.config.Settings
		return nil
	}
	spec, ok := findSetting(st.Key)
	if !ok {
		return s.foreignSetting(st.KeySpan, st.Key)
	}
	s.settings, err = s.settings.withDefault(spec, s.config.Settings)
	return err
}

// foreignSetting answers for a name that is not among the settings.
func (s *Session) foreignSetting(at ast.Span, name string) error {
	setting, ok := findFlinkSetting(name)
	switch {
	case !ok:
		return unknownSetting(at, name)
	case !setting.harmless:
		return at.Errorf("Flink's setting %q is not supported: %s", name, setting.advice)
	}
	s.notef("Flink's setting %q has no effect: %s", name, setting.advice)
	return nil
}

func unknownSetting(at ast.Span, name string) error {
	var known []string
	for _, spec := range SettingSpecs() {
		known = append(append(known, spec.Name), spec.Aliases...)
	}
	return at.Errorf("there is no setting %q%s", name, hintOr(name, known, "SET; lists them"))
}

// hintOr ends a message with the near name, or else with other advice.
func hintOr(name string, known []string, advice string) string {
	if hint := suggest.Hint(name, known); hint != "" {
		return hint
	}
	return " (" + advice + ")"
}

func (s *Session) showSettings() error {
	var rows [][]string
	for _, spec := range SettingSpecs() {
		given := spec.Given(s.settings.values)
		if given.Secret {
			given.Value = "(from the environment)"
		}
		rows = append(rows, []string{spec.Name, given.Value})
	}
	return s.printList([]string{"name", "value"}, rows)
}
