use diesel::prelude::*;
use npc_core::Definition;

use super::{Page, narrow};
use crate::schema::content_definitions as definitions;

use crate::types::Json;
use crate::{Result, Tx};

/// Definitions can be large, and no reply holds more than this of them.
const BYTES_A_PAGE: i64 = 4 << 20;

impl Tx<'_> {
    /// In order of id.
    pub fn list_definitions(
        &mut self,
        tag: Option<&str>,
        namespace: Option<&str>,
        after: &str,
        size: usize,
    ) -> Result<Page<Definition, String>> {
        define_sql_function!(fn octet_length(text: diesel::sql_types::Text) -> Integer);
        let mut query = definitions::table
            .filter(definitions::id.gt(after))
            .select((definitions::id, octet_length(definitions::body)))
            .into_boxed();
        narrow!(query;
            tag => |tag| definitions::tags.contains(Json::of(&vec![tag.to_owned()])?),
            // A semicolon is the character after the colon.
            namespace => |namespace| definitions::id.gt(format!("{namespace}:")).and(definitions::id.lt(format!("{namespace};"))),
        );
        let listed: Vec<(String, i32)> =
            query.order(definitions::id).limit(size as i64 + 1).load(self.conn)?;
        let mut bytes = 0;
        let fitting = listed.iter().take(size).take_while(|(_, length)| {
            bytes += i64::from(*length);
            bytes - i64::from(*length) < BYTES_A_PAGE
        });
        let ids: Vec<_> = fitting.map(|(id, _)| id.as_str()).collect();
        let mut catalog = self.catalog(&ids)?;
        let items = ids.iter().filter_map(|id| catalog.0.remove_entry(*id)).collect();
        Ok(Page { items, next: ids.last().filter(|_| ids.len() < listed.len()).map(|id| (*id).to_owned()) })
    }
}
