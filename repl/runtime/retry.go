package runtime

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/compat"
)

// lessons is what earlier attempts at a statement have learnt. Each attempt is bound and planned by it.
type lessons struct {
	// resample is set once the columns that a checkpoint recalls have proved not to suit.
	resample bool
	// rawSource is the call to read as raw lines, whatever format its text seems to have.
	rawSource ast.Span
	// widened has the values whose columns take wider types than were inferred.
	// refused has those whose wider types the statement could not be planned with.
	widened, refused []*format.TypeMismatch
	// asked has the fields that the statement names, and that samples lack.
	asked []askedField
	// open is set once the statement has proved unable to start again, so that its types must leave room for later values.
	open bool
	// rest says whether the output carries the fields that samples lack.
	rest restMode
	// rules are those by which the statement is bound.
	rules *compat.Rules
	// reading is how tables in memory are read.
	reading readMode
	// gaps has the fingerprints of inputs whose saved positions are to be forgotten.
	gaps []string

	// jobName is the name that the statement has claimed in the checkpoint folder, which all attempts share.
	jobName string
	// warned is set while the attempt before this one has given the same plan's warnings.
	warned bool
	// job is that of the present attempt, if it has got so far.
	job *Job
	// untried is the widening that no plan has been made with yet.
	untried *widening
	// lineErr is the failure that began a search for rawSource, and candidates are the calls still to try.
	lineErr    error
	lineLacks  []bind.Lack
	candidates []ast.Span
}

type readMode uint8

const (
	snapshots        readMode = iota
	followChanges             // since the statement is continuous
	followAppendOnly          // and assume that no UPDATE or DELETE will come
)

type restMode uint8

const (
	restUnasked restMode = iota
	restCarried
	restRefused // the statement could not be planned with it
)

// The errors by which an attempt asks for another.
var (
	errContinuous   = errors.New("the statement must follow its tables in memory")
	errOutlivesTTL  = errors.New("state would outlive its TTL, because a table in memory may be updated")
	errResample     = errors.New("a new job must not go by the columns that other jobs have inferred")
	errOpenTypes    = errors.New("the inferred types must leave room for later values")
	errCarryRest    = errors.New("the output should carry the fields that samples lack")
	errCurrentRules = errors.New("the job does not keep the meanings of the first release")
)

// Retry calls attempt with a new scope until it succeeds, or fails in a way from which nothing can be learnt.
func (x *Execution) Retry(attempt func(*Scope) error) error {
	l := &x.learnt
	for sc := x.NewScope(); ; {
		l.job = nil
		err := attempt(sc)
		switch {
		case err == nil:
			return nil
		case l.learnPlan(sc, err): // the inputs are as they were, and need not be described again
			external := sc.external
			sc = x.NewScope()
			sc.external = external
		case l.learnColumns(sc, &err):
			l.reading, sc = snapshots, x.NewScope()
		default:
			return err
		}
	}
}

// learnPlan reports whether a failure shows how to plan the same inputs better.
func (l *lessons) learnPlan(sc *Scope, err error) bool {
	switch j := l.job; {
	case errors.Is(err, errContinuous):
		l.reading = followChanges
	case l.reading == followChanges && !sc.planned && (errors.Is(err, errRemovals) || errors.Is(err, errOutlivesTTL)):
		l.reading = followAppendOnly
	case j != nil && j.gap != "" && !slices.Contains(l.gaps, j.gap) && sc.Context.Err() == nil:
		l.gaps, l.warned = append(l.gaps, j.gap), true
	default:
		return false
	}
	return true
}

// learnColumns reports whether a failure shows that an input should have other columns. It may replace the failure with an earlier one.
func (l *lessons) learnColumns(sc *Scope, err *error) bool {
	noColumn := !sc.planned && errors.Is(*err, bind.ErrNoColumn)
	var lacks []bind.Lack
	if noColumn && sc.bound != nil {
		lacks = sc.bound.Lacking(*err)
	}
	// A query of the column `line` must not depend on whether some text happens to look like CSV or a known log.
	if noColumn && l.lineErr == nil && wantsLine(*err) {
		if l.ask(xslices.Filter(lacks, func(lack bind.Lack) bool { return lack.Finite && lack.Sparse })) { // a real field wins, however rare
			return true
		}
		l.lineErr, l.lineLacks, l.candidates = *err, lacks, sc.inferred
	}
	if noColumn && len(l.candidates) > 0 {
		l.rawSource, l.candidates = l.candidates[0], l.candidates[1:]
		return true
	} else if noColumn && l.lineErr != nil {
		*err, lacks = l.lineErr, l.lineLacks
	}
	l.rawSource, l.lineErr, l.candidates = ast.Span{}, nil, nil
	switch j := l.job; {
	case l.ask(lacks):
	case errors.Is(*err, errOpenTypes):
		l.open = true
	case errors.Is(*err, errCarryRest):
		l.rest = restCarried
	case l.rest == restCarried && !sc.planned:
		l.rest = restRefused
	case errors.Is(*err, errResample), noColumn && len(sc.Inference.Recalled) > 0:
		l.resample = true
	case errors.Is(*err, errCurrentRules):
		l.rules, l.warned = &compat.Rules{Version: compat.Current}, true
	case l.untried != nil: // the statement cannot take the wider type, so the record is bad after all
		l.widened, l.refused, l.untried = l.widened[:len(l.widened)-1], append(l.refused, l.untried.mismatch), nil
	case j != nil && j.widening.Pending() && !hasWidening(l.widened, j.widening.mismatch) && sc.Context.Err() == nil:
		l.widened, l.untried = append(l.widened, j.widening.mismatch), j.widening
	default:
		return false
	}
	return true
}

func wantsLine(err error) bool {
	at, ok := errors.AsType[*ast.Error](err)
	return ok && strings.EqualFold(strings.Trim(at.Span.Text(), "`\""), "line")
}

// hasWidening reports whether any of some mismatches asks for the same type of the same column as m.
func hasWidening(mismatches []*format.TypeMismatch, m *format.TypeMismatch) bool {
	return slices.ContainsFunc(mismatches, func(other *format.TypeMismatch) bool {
		return other.Table == m.Table && other.Wider.Name == m.Wider.Name && other.Wider.Type.Equal(m.Wider.Type)
	})
}

// ranNarrow reports whether an earlier attempt has run with types that were too narrow.
func (l *lessons) ranNarrow() bool { return len(l.widened)+len(l.refused) > 0 }

// prepareInference tells connectors what has been learnt about columns.
func (x *Execution) prepareInference() {
	cache := x.Inference
	cache.Recalled, cache.Needs, cache.Restarter = nil, x.learnt.needs(), nil
	cache.Open, cache.Carries, cache.Resumable = x.learnt.open, x.learnt.rest == restCarried, x.checkpointDir() != ""
	if x.checkpoints != nil && x.checkpointDir() != "" && !x.learnt.resample {
		cache.Recalled = x.recalled()
	}
}

// recalled returns the columns that earlier runs inferred. A workspace knows which job a CREATE goes on with, so that has only its own.
func (x *Execution) recalled() (own connectors.Inferences) {
	k := x.keeping
	if k == nil || k.Kind == ast.JobObject && k.previous == nil {
		return x.checkpoints.recalled
	} else if k.saved != nil {
		_ = json.Unmarshal(k.saved.Notes.Inferred, &own) // without them, the inputs are sampled again
	}
	return own
}

// ResolveCall returns the call of a source as this attempt makes it, and records whether its format is inferred.
func (sc *Scope) ResolveCall(call bind.SourceCall) bind.SourceCall {
	settles := func(o ast.Option) bool {
		return slices.Contains([]string{"format", "columns", "types", "pattern"}, o.Key)
	}
	c, _ := sc.rt.Connectors.Function(call.Name)
	switch raw := sc.learnt.rawSource; {
	case !c.TakesFormat() || slices.ContainsFunc(call.Options, settles):
	case raw.Source != nil && call.Span == raw:
		call.Options = append(slices.Clip(call.Options), ast.Option{Key: "format", Value: "raw", KeySpan: call.Span, ValueSpan: call.Span})
	default:
		sc.inferred = append(sc.inferred, call.Span)
	}
	return call
}
