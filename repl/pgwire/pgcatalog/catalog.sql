-- As much of PostgreSQL's catalog as psql, the drivers and dashboards ask for. catalog.go gives the rows of the first
-- tables, and the functions without a body here: _settings(), _definitions(), _names(), _oids(), _keywords() and _user().

CREATE TABLE pg_class (
  oid BIGINT, relname STRING, relkind STRING, relhasindex BOOLEAN, relnatts INT, reltuples FLOAT,
  relnamespace AS 2200, relowner AS 10, relam AS IF(relkind = 'i', 405, 2), reltype AS 0, reloftype AS 0, reltablespace AS 0,
  reltoastrelid AS 0, relpages AS 0, relchecks AS 0, relpersistence AS 'p', relreplident AS 'd', relispopulated AS TRUE,
  relhasrules AS FALSE, relhastriggers AS FALSE, relhassubclass AS FALSE, relrowsecurity AS FALSE, relforcerowsecurity AS FALSE,
  relispartition AS FALSE, relpartbound AS NULL::STRING, reloptions AS NULL::STRING[], relacl AS NULL::STRING[]);

CREATE TABLE pg_attribute (
  attrelid BIGINT, attnum INT, attname STRING, atttypid BIGINT, atttypmod INT, attlen INT, attnotnull BOOLEAN,
  attisdropped AS FALSE, atthasdef AS FALSE, attislocal AS TRUE, attcollation AS 0, attndims AS 0, attstattarget AS -1,
  attidentity AS '', attgenerated AS '', attstorage AS 'p', attcompression AS '', attacl AS NULL::STRING[]);

-- indoption is a MAP, since PostgreSQL counts its elements from 0.
CREATE TABLE pg_index (
  indexrelid BIGINT, indrelid BIGINT, indkey INT[], indnatts AS cardinality(indkey), indnkeyatts AS cardinality(indkey),
  indisprimary AS TRUE, indisunique AS TRUE, indisvalid AS TRUE, indisclustered AS FALSE, indisreplident AS FALSE,
  indoption AS MAP[0, 0], indpred AS NULL::STRING, indexprs AS NULL::STRING);

CREATE TABLE pg_type (
  oid BIGINT, typname STRING, typlen INT, typcategory STRING, typelem BIGINT, typarray BIGINT,
  typnamespace AS 11, typowner AS 10, typtype AS 'b', typdelim AS ',', typinput AS IF(typelem = 0, typname || 'in', 'array_in'),
  typrelid AS 0, typbasetype AS 0, typtypmod AS -1, typcollation AS 0, typnotnull AS FALSE, typdefault AS NULL::STRING);

CREATE TABLE pg_settings (name STRING, setting STRING);

-- There is none of these.

CREATE TABLE pg_attrdef (oid BIGINT, adrelid BIGINT, adnum INT, adbin STRING);
CREATE TABLE pg_auth_members (roleid BIGINT, member BIGINT);
CREATE TABLE pg_collation (oid BIGINT, collname STRING, collnamespace BIGINT);
CREATE TABLE pg_description (objoid BIGINT, classoid BIGINT, objsubid INT, description STRING);
CREATE TABLE pg_enum (oid BIGINT, enumtypid BIGINT, enumsortorder FLOAT, enumlabel STRING);
CREATE TABLE pg_extension (oid BIGINT, extname STRING, extversion STRING, extnamespace BIGINT);
CREATE TABLE pg_inherits (inhrelid BIGINT, inhparent BIGINT, inhseqno INT, inhdetachpending BOOLEAN);
CREATE TABLE pg_policy (
  oid BIGINT, polname STRING, polrelid BIGINT, polcmd STRING, polpermissive BOOLEAN, polroles VARIANT, polqual STRING, polwithcheck STRING);
CREATE TABLE pg_proc (oid BIGINT, proname STRING, pronamespace BIGINT, prokind STRING, prorettype BIGINT);
CREATE TABLE pg_publication (oid BIGINT, pubname STRING, puballtables BOOLEAN);
CREATE TABLE pg_publication_rel (oid BIGINT, prpubid BIGINT, prrelid BIGINT);
CREATE TABLE pg_rewrite (oid BIGINT, rulename STRING, ev_class BIGINT);
CREATE TABLE pg_statistic_ext (oid BIGINT, stxrelid BIGINT, stxname STRING, stxnamespace BIGINT, stxkind STRING[], stxstattarget INT);
CREATE TABLE pg_views (schemaname STRING, viewname STRING, viewowner STRING, definition STRING);

CREATE VIEW pg_am (oid, amname) AS VALUES (2, 'memory'), (405, 'hash');

CREATE VIEW pg_namespace (oid, nspname, nspowner, nspacl) AS
VALUES (11, 'pg_catalog', 10, NULL::STRING[]), (2200, 'public', 10, NULL), (13000, 'information_schema', 10, NULL);

CREATE VIEW pg_database AS
SELECT 1 AS oid, current_database() AS datname, 10 AS datdba, 6 AS encoding, 'C' AS datcollate, 'C' AS datctype,
  FALSE AS datistemplate, TRUE AS datallowconn, NULL::STRING[] AS datacl;

CREATE VIEW pg_roles AS
SELECT 16383 AS oid, current_user() AS rolname, FALSE AS rolsuper, TRUE AS rolinherit, FALSE AS rolcreaterole, FALSE AS rolcreatedb,
  TRUE AS rolcanlogin, -1 AS rolconnlimit, NULL::TIMESTAMPTZ AS rolvaliduntil, FALSE AS rolreplication, FALSE AS rolbypassrls;

CREATE VIEW pg_constraint AS
SELECT indexrelid AS oid, regclass(indexrelid) AS conname, 2200 AS connamespace, 'p' AS contype, indrelid AS conrelid, indexrelid AS conindid,
  indkey AS conkey, 0 AS confrelid, NULL::INT[] AS confkey, ' ' AS confupdtype, ' ' AS confdeltype, FALSE AS condeferrable, FALSE AS condeferred
FROM pg_index;

CREATE VIEW pg_get_keywords AS SELECT unnest(_keywords()) AS word;

CREATE VIEW pg_tables AS
SELECT 'public' AS schemaname, relname AS tablename, 'streamsql' AS tableowner, relhasindex AS hasindexes FROM pg_class WHERE relkind = 'r';

CREATE VIEW pg_matviews AS
SELECT 'public' AS schemaname, relname AS matviewname, 'streamsql' AS matviewowner, relhasindex AS hasindexes, relispopulated AS ispopulated
FROM pg_class WHERE relkind = 'm';

CREATE VIEW "information_schema.schemata" AS
SELECT current_database() AS catalog_name, nspname AS schema_name, 'streamsql' AS schema_owner FROM pg_namespace;

-- PostgreSQL leaves materialized views out of these, but a dashboard looks for them here.
CREATE VIEW "information_schema.tables" AS
SELECT current_database() AS table_catalog, 'public' AS table_schema, relname AS table_name,
  IF(relkind = 'r', 'BASE TABLE', 'VIEW') AS table_type, 'NO' AS is_insertable_into
FROM pg_class WHERE relkind <> 'i';

CREATE VIEW "information_schema.columns" AS
SELECT current_database() AS table_catalog, 'public' AS table_schema, relname AS table_name, attname AS column_name, attnum AS ordinal_position,
  NULL::STRING AS column_default, IF(attnotnull, 'NO', 'YES') AS is_nullable, IF(typelem = 0, format_type(atttypid, -1), 'ARRAY') AS data_type,
  NULL::INT AS character_maximum_length, _precision(atttypmod) AS numeric_precision, _scale(atttypmod) AS numeric_scale,
  'pg_catalog' AS udt_schema, typname AS udt_name
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_type t ON t.oid = atttypid
WHERE relkind <> 'i' ORDER BY relname, attnum;

CREATE VIEW "information_schema.table_constraints" AS
SELECT 'public' AS constraint_schema, conname AS constraint_name, current_database() AS table_catalog, 'public' AS table_schema,
  relname AS table_name, 'PRIMARY KEY' AS constraint_type
FROM pg_constraint JOIN pg_class c ON c.oid = conrelid;

CREATE VIEW "information_schema.key_column_usage" AS
SELECT 'public' AS constraint_schema, conname AS constraint_name, current_database() AS table_catalog, 'public' AS table_schema,
  relname AS table_name, attname AS column_name, attnum AS ordinal_position
FROM pg_constraint JOIN pg_class c ON c.oid = conrelid JOIN pg_attribute ON attrelid = conindid;

CREATE FUNCTION version() AS 'PostgreSQL ' || current_setting('server_version');
CREATE FUNCTION current_setting(name STRING) AS _settings()[lower(name)];
CREATE FUNCTION current_setting(name STRING, missing_ok) AS _settings()[lower(name)];
CREATE FUNCTION current_database() AS _user()['database'];
CREATE FUNCTION current_user() AS _user()['name'];
CREATE FUNCTION current_schema() AS 'public';
CREATE FUNCTION current_schemas(implicit BOOLEAN) AS IF(implicit, ['pg_catalog', 'public'], ['public']);
CREATE FUNCTION pg_backend_pid() AS _user()['pid']::INT;
CREATE FUNCTION pg_is_in_recovery() AS FALSE;
CREATE FUNCTION pg_encoding_to_char(encoding) AS 'UTF8';
CREATE FUNCTION pg_get_userbyid(oid) AS 'streamsql';

CREATE FUNCTION regclass(oid) AS _names()[oid::BIGINT];
CREATE FUNCTION regtype(oid) AS _names()[oid::BIGINT];
CREATE FUNCTION regnamespace(oid) AS 'public';
CREATE FUNCTION to_regclass(name STRING) AS coalesce(TRY_CAST(name AS BIGINT), _oids()[lower(parse_ident(name)[-1])]);
CREATE FUNCTION to_regtype(name STRING) AS _oids()['type ' || lower(parse_ident(name)[-1])];
CREATE FUNCTION to_regproc(name STRING) AS parse_ident(name)[-1];

CREATE FUNCTION _precision(modifier) AS IF(modifier > 0, (modifier - 4) DIV 65536, NULL);
CREATE FUNCTION _scale(modifier) AS IF(modifier > 0, (modifier - 4) % 65536, NULL);
CREATE FUNCTION format_type(oid, modifier INT) AS regtype(oid) || coalesce('(' || _precision(modifier) || ',' || _scale(modifier) || ')', '');

CREATE FUNCTION pg_get_indexdef(oid) AS _definitions()[oid || ' 0'];
CREATE FUNCTION pg_get_indexdef(oid, place, pretty) AS _definitions()[oid || ' ' || place];
CREATE FUNCTION _constraint(oid) AS 'PRIMARY KEY ' || regexp_extract(pg_get_indexdef(oid), ' USING hash (.*)', 1);
CREATE FUNCTION pg_get_constraintdef(oid) AS _constraint(oid);
CREATE FUNCTION pg_get_constraintdef(oid, pretty) AS _constraint(oid);
-- A definition may name files and hosts.
CREATE FUNCTION pg_get_viewdef(oid) AS '-- the owner can SHOW CREATE it';
CREATE FUNCTION pg_get_viewdef(oid, pretty) AS '-- the owner can SHOW CREATE it';
CREATE FUNCTION pg_get_expr(tree, relation) AS NULL::STRING;
CREATE FUNCTION pg_get_expr(tree, relation, pretty) AS NULL::STRING;
CREATE FUNCTION pg_get_ruledef(oid, pretty) AS NULL::STRING;
CREATE FUNCTION pg_get_statisticsobjdef_columns(oid) AS NULL::STRING;
CREATE FUNCTION pg_get_function_result(oid) AS NULL::STRING;
CREATE FUNCTION pg_get_function_arguments(oid) AS NULL::STRING;
CREATE FUNCTION obj_description(oid) AS NULL::STRING;
CREATE FUNCTION obj_description(oid, catalog) AS NULL::STRING;
CREATE FUNCTION col_description(oid, place) AS NULL::STRING;
CREATE FUNCTION pg_table_size(oid) AS NULL::BIGINT;
CREATE FUNCTION pg_size_pretty(bytes BIGINT) AS format_bytes(bytes);
CREATE FUNCTION pg_table_is_visible(oid) AS TRUE;
CREATE FUNCTION pg_type_is_visible(oid) AS TRUE;
CREATE FUNCTION pg_function_is_visible(oid) AS TRUE;
CREATE FUNCTION pg_relation_is_publishable(oid) AS FALSE;
CREATE FUNCTION has_table_privilege(relation, privilege STRING) AS upper(privilege) = 'SELECT';
CREATE FUNCTION has_schema_privilege(schema, privilege STRING) AS upper(privilege) = 'USAGE';

CREATE FUNCTION array_lower(list, dimension) AS IF(cardinality(list) > 0, 1, NULL);
CREATE FUNCTION array_upper(list, dimension) AS nullif(cardinality(list), 0);
CREATE FUNCTION _pg_numbered(list) AS list_transform(list, (x, n) -> {'x': x, 'n': n});
CREATE FUNCTION quote_ident(name STRING) AS
  IF(name ~ '^[a-z_][a-z0-9_]*$' AND NOT array_contains(_keywords(), name), name, '"' || replace(name, '"', '""') || '"');
CREATE FUNCTION parse_ident(name STRING) AS list_transform(regexp_extract_all(name, '"(?:[^"]|"")*"|[^.]+', 0),
  part -> IF(startswith(part, '"'), replace(substring(part, 2, char_length(part) - 2), '""', '"'), lower(part)));
