package parser

// reservedWords must be quoted to name a column or a table. Every other word is a name wherever
// one is expected.
var reservedWords = []string{
	"all", "and", "as", "between", "case", "distinct", "else", "except", "from", "having", "in", "intersect",
	"is", "join", "like", "not", "null", "on", "or", "select", "then", "union", "using", "when", "where",
}

// clauseWords may follow a select item or a table, so they are aliases only after AS. Some begin
// clauses of other dialects, which must fail rather than pass for an alias.
var clauseWords = []string{
	"anti", "asof", "cross", "emit", "fetch", "for", "full", "group", "inner", "lateral", "left", "limit",
	"match_recognize", "natural", "offset", "order", "outer", "pivot", "qualify", "right", "semi", "tablesample", "unpivot", "window", "with",
}

// foreignWords begin joins and operators of other dialects. If one were taken for an alias, the query would silently change meaning.
var foreignWords = []string{
	"positional", "straight_join", "minus", "into",
}

// statementWords begin statements.
var statementWords = []string{
	"select", "with", "values", "from", "table", "create", "drop", "insert", "update", "delete", "explain",
	"execute", "begin", "copy", "set", "reset", "show", "describe", "start", "stop", "truncate", "pivot", "unpivot", "summarize",
}

// otherWords complete the list that Keywords returns.
const otherWords = `after aggregate alert alerts analyze any asc both by cast changes comment constraint cube cumulate current
	current_date current_time current_timestamp day define desc descriptor div end enforced escape exclude
	excluding exists extract false filter first following function functions grouping hop hour if ignore ilike
	including job jobs key last leading local localtime localtimestamp match materialized measures metadata
	microsecond millisecond minute month next nulls of one only options ordinality over overlaps overwrite
	overwriting partition partitioned past pattern per preceding primary quarter range regexp replace respect
	lambda rename returning returns rollup rows second session sets similar skip some state statement symmetric system_time
	tables temporary to trailing true try_cast tumble unbounded unknown unnest view views virtual watermark
	week within year zone into`
