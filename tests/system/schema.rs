//! The store's `schema.rs` is written by hand, so it is held to what the migrations really make.

use std::collections::BTreeSet;

use crate::prelude::*;

/// Diesel's own table, which no migration makes.
const BOOKKEEPING: &str = "__diesel_schema_migrations";

/// Each column of the migrated database, as `table.column -> Type`, and each key, as `table (columns)`.
const MIGRATED: &str = "
    WITH tables AS (SELECT oid, relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p'))
    SELECT format('%s.%s -> %s', relname, attname, CASE WHEN attnotnull THEN type ELSE format('Nullable<%s>', type) END)
    FROM tables
    JOIN pg_attribute ON attrelid = tables.oid AND attnum > 0 AND NOT attisdropped
    JOIN pg_type ON pg_type.oid = atttypid,
    LATERAL (SELECT replace(initcap(replace(typname, 'varchar', 'text')), '_', '') AS name) plain,
    LATERAL (SELECT CASE WHEN typcategory = 'A' THEN format('Array<%s>', name) ELSE name END AS type) whole
    UNION ALL
    SELECT format('%s %s', relname, replace(replace(pg_get_constraintdef(key.oid), 'PRIMARY KEY ', ''), '\"', ''))
    FROM tables JOIN pg_constraint key ON conrelid = tables.oid AND contype = 'p'";

/// The same, read from the `table!` blocks.
fn declared(source: &str) -> Vec<String> {
    let (mut lines, mut table, mut renamed) = (Vec::new(), "", None);
    for line in source.lines().map(str::trim).filter(|line| !line.starts_with("//")) {
        if let Some(attribute) = line.strip_prefix("#[sql_name") {
            renamed = attribute.split('"').nth(1);
        } else if let Some((name, key)) = line.strip_suffix(") {").and_then(|head| head.split_once(" (")) {
            table = renamed.take().unwrap_or(name);
            lines.push(format!("{table} ({key})"));
        } else if let Some((name, kind)) = line.strip_suffix(',').and_then(|column| column.split_once(" -> "))
        {
            lines.push(format!("{table}.{} -> {kind}", renamed.take().unwrap_or(name)));
        }
    }
    lines
}

#[test]
fn schema_rs_has_the_tables_keys_types_and_nullability_that_the_migrations_make() {
    let source = std::fs::read_to_string(in_repo("shared/npc-store/src/schema.rs")).unwrap();
    let [migrated, declared] = [System::start().sql().texts(MIGRATED), declared(&source)]
        .map(|lines| BTreeSet::from_iter(lines.into_iter().filter(|line| !line.starts_with(BOOKKEEPING))));
    assert!(migrated.contains("regions.display_name -> Nullable<Text>"));
    let (missing, surplus) = (&migrated - &declared, &declared - &migrated);
    assert!(
        missing.is_empty() && surplus.is_empty(),
        "schema.rs lacks {missing:#?}, and the migrations lack {surplus:#?}"
    );
}
