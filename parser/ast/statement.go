package ast

import "time"

// Statement is one statement of a script. Its span leaves out the closing semicolon.
type Statement interface {
	Node
	Extend(Span)
	statement()
}

// QueryStatement runs a query and prints its result.
type QueryStatement struct {
	Span
	Query       *Query
	EmitChanges bool
}

// Explain describes a query, an Insert, a Copy, a StatementSet, or a CREATE with a query.
type Explain struct {
	Span
	Analyze   bool
	Statement Statement
}

// Create holds what all CREATE statements share. TEMPORARY and COMMENT are accepted, but have no effect and are not kept.
type Create struct {
	Name        Ident
	OrReplace   bool
	IfNotExists bool
}

// Creation is a CREATE statement.
type Creation interface {
	Statement
	Head() *Create
	Kind() ObjectKind
}

// Head returns the part that all CREATE statements share.
func (c *Create) Head() *Create { return c }

func (*CreateTable) Kind() ObjectKind     { return TableObject }
func (*CreateAlert) Kind() ObjectKind     { return AlertObject }
func (*CreateFunction) Kind() ObjectKind  { return FunctionObject }
func (*CreateAggregate) Kind() ObjectKind { return AggregateObject }

func (v *CreateView) Kind() ObjectKind {
	if v.Materialized {
		return MaterializedViewObject
	}
	return ViewObject
}

// CreateTable is CREATE TABLE.
type CreateTable struct {
	Span
	Create
	Columns       []Column
	Watermark     *Watermark
	PrimaryKey    []Ident // from a column or from a constraint
	PartitionedBy []Ident
	Options       []Option // nil if there is no WITH; keys do not repeat
	Like          *Like
	Query         *Query // from AS, or nil
}

// Column declares a column. A computed one has an Expr and no Type.
type Column struct {
	Span
	Name     Ident
	Type     *Type
	Expr     Expr
	Metadata *Metadata
}

// Metadata is METADATA [FROM 'Key'] [VIRTUAL]. Key defaults to the column's name.
type Metadata struct {
	Span
	Key     string
	Virtual bool
}

// Watermark is WATERMARK FOR Column AS Expr.
type Watermark struct {
	Span
	Column Ident
	Expr   Expr
}

// Option is 'key' = 'value'. A value written as a word or a number is its text.
type Option struct {
	Key, Value         string
	KeySpan, ValueSpan Span
	Secret             bool // as in Literal
	// Unset is the error for a variable in the value that has none, and stands there as it is written. See parser.Variables.
	Unset error
}

// Like is LIKE Table (Rules).
type Like struct {
	Span
	Table Ident
	Rules []LikeRule
}

// LikeRule says how one part of a table is copied. Both words are in lower case.
type LikeRule struct {
	Span
	Strategy string // including, excluding or overwriting
	Part     string // all, constraints, distribution, generated, metadata, options, partitions or watermarks
}

// CreateView is CREATE [MATERIALIZED] VIEW.
type CreateView struct {
	Span
	Create
	Materialized bool
	Columns      []Ident
	Query        *Query
}

// CreateAlert is CREATE ALERT name [FOR interval] [WITH (Options)] AS Query.
type CreateAlert struct {
	Span
	Create
	For     time.Duration
	Options []Option
	Query   *Query
}

// Param is a parameter of a user's function, or an aggregate's state. That of a scalar function may have no Type.
type Param = RowField

// CreateFunction is CREATE FUNCTION name(Params) [RETURNS type] AS Body.
// With RETURNS, Body is a Cast.
type CreateFunction struct {
	Span
	Create
	Params []Param
	Body   Expr
}

// CreateAggregate is CREATE AGGREGATE name(Params) STATE State AS Body.
type CreateAggregate struct {
	Span
	Create
	Params []Param
	State  Param
	Body   Expr
}

// ObjectKind is a kind of thing in the catalog, in lower case as messages name it.
type ObjectKind string

// The kinds of object. A job is in no catalog, but a workspace keeps it beside the others.
const (
	JobObject              ObjectKind = "job"
	TableObject            ObjectKind = "table"
	ViewObject             ObjectKind = "view"
	MaterializedViewObject ObjectKind = "materialized view"
	FunctionObject         ObjectKind = "function"
	AggregateObject        ObjectKind = "aggregate"
	AlertObject            ObjectKind = "alert"
)

// Drop removes an object.
type Drop struct {
	Span
	Kind     ObjectKind
	Name     Ident
	IfExists bool
}

// Insert is INSERT INTO or INSERT OVERWRITE.
type Insert struct {
	Span
	Overwrite bool
	Table     Ident
	Columns   []Ident
	ByName    bool // the query names the columns, in place of Columns
	Query     *Query
}

// Update is UPDATE Table SET … [WHERE …].
type Update struct {
	Span
	Table Ident
	Set   []Assignment
	Where Expr
}

// Assignment is column = value.
type Assignment struct {
	Column Ident
	Value  Expr
}

// Delete is DELETE FROM Table [WHERE …].
type Delete struct {
	Span
	Table Ident
	Where Expr
}

// StatementSet holds inserts that run as one job: one or more.
type StatementSet struct {
	Span
	Inserts []*Insert
}

// Copy is COPY (Query) TO 'Path' (Options). COPY t becomes SELECT * FROM t.
// Options may be written FORMAT csv, format => 'csv' or 'format' = 'csv'. A key written as a word is
// put in lower case, and one with no value, such as HEADER, is "true".
type Copy struct {
	Span
	Query   *Query
	Path    *Path
	Options []Option
}

// Set changes a setting or, if Option is nil, lists them all.
type Set struct {
	Span
	Option *Option
}

// Reset restores a setting or, if Key is empty, all of them.
type Reset struct {
	Span
	Key     string
	KeySpan Span
}

// ShowKind says what a Show lists.
type ShowKind uint8

// The lists.
const (
	ShowTables ShowKind = iota
	ShowViews
	ShowFunctions
	ShowJobs
	ShowAlerts
)

// Show lists objects or jobs.
type Show struct {
	Span
	Kind ShowKind
}

// ShowCreate prints the statement that made an object.
type ShowCreate struct {
	Span
	Kind ObjectKind
	Name Ident
	// Source is set in place of Name for a 'path' or a table function, whose table is yet to be made.
	Source From
}

// Describe lists the columns of a *Table, a *Path, a *TableFunc or, for a query, a *Derived.
type Describe struct {
	Span
	Target From
}

// StartJob continues a job that has failed or been stopped, which was written as a string, a name or a number.
type StartJob struct {
	Span
	Job string
}

// StopJob stops a job, which is named as in StartJob.
type StopJob struct {
	Span
	Job string
	// Drop is set for DROP JOB, which also forgets it.
	Drop bool
}

// Command is a line such as .read pipeline.sql. Spaces part its arguments, except within quotes.
type Command struct {
	Span
	Name string // without the dot
	Args []string
}

func (*QueryStatement) statement()  {}
func (*Explain) statement()         {}
func (*CreateTable) statement()     {}
func (*CreateView) statement()      {}
func (*CreateFunction) statement()  {}
func (*CreateAggregate) statement() {}
func (*CreateAlert) statement()     {}
func (*Drop) statement()            {}
func (*Insert) statement()          {}
func (*Update) statement()          {}
func (*Delete) statement()          {}
func (*StatementSet) statement()    {}
func (*Copy) statement()            {}
func (*Set) statement()             {}
func (*Reset) statement()           {}
func (*Show) statement()            {}
func (*ShowCreate) statement()      {}
func (*Describe) statement()        {}
func (*StartJob) statement()        {}
func (*StopJob) statement()         {}
func (*Command) statement()         {}
