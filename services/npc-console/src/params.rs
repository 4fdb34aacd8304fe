//! The values of a query string or a form, and links that carry them.

use std::str::FromStr;

use crate::problem::{Problem, Result};

#[derive(Clone, Debug, Default)]
pub struct Params(Vec<(String, String)>);

impl Params {
    pub fn parse(encoded: &str) -> Self {
        Self(form_urlencoded::parse(encoded.as_bytes()).into_owned().collect())
    }

    /// Without the spaces around it, and empty if it is absent.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value.trim())
    }

    pub fn text(&self, name: &str) -> String {
        self.get(name).to_owned()
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    /// Whether any of these has a value.
    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let text = self.get(name);
        let parse = || text.parse().map_err(|_| Problem::input(format!("{name}: {text} is not a number")));
        self.has(name).then(parse).transpose()
    }

    /// The same, with one value replaced.
    #[must_use]
    pub fn with(&self, name: &str, value: &str) -> Self {
        let others = self.0.iter().filter(|(key, _)| key != name).cloned();
        Self(others.chain([(name.to_owned(), value.to_owned())]).collect())
    }

    /// A link to `path` with those values that are not empty.
    pub fn link(&self, path: &str) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(self.0.iter().filter(|(_, value)| !value.is_empty()));
        match query.finish() {
            query if query.is_empty() => path.to_owned(),
            query => format!("{path}?{query}"),
        }
    }
}

/// A link to `path` with one value.
pub fn link(path: &str, name: &str, value: &str) -> String {
    Params::default().with(name, value).link(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_keeps_the_filters_and_their_text_stays_text() {
        let params = Params::parse("name=a%26b&status=&page=one");
        assert_eq!(params.with("page", "#2 <").link("npcs"), "npcs?name=a%26b&page=%232+%3C");
        assert_eq!(link("news", "region", ""), "news");
    }
}
