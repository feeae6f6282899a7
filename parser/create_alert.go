package parser

import (
	"math"
	"time"

	"github.com/streamsql/streamsql/parser/ast"
)

func (p *parser) createAlert(head ast.Create) ast.Statement {
	alert := &ast.CreateAlert{Create: head}
	if p.accept("for") {
		wait := p.duration()
		if wait.YearMonth || wait.Micros > math.MaxInt64/int64(time.Microsecond) {
			fail(wait, "an alert cannot wait for months or years; give FOR in seconds, minutes, hours or days")
		}
		alert.For = time.Duration(wait.Micros) * time.Microsecond
	}
	if p.accept("with") {
		alert.Options = p.options((*parser).option)
	}
	if p.at("for") {
		fail(p.here(), "FOR comes once, right after the alert's name")
	}
	p.expect("as")
	alert.Query = p.query()
	return alert
}
