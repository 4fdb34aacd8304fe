//! The connection string: the defaults that we add to it, and errors about it that never quote a password.

use std::path::Path;

use diesel::ConnectionError;

use crate::{Error, Result};

/// libpq's own defaults are to wait for ever.
const TIMEOUTS: [&str; 5] = [
    "connect_timeout=5",
    "tcp_user_timeout=15000",
    "keepalives_idle=5",
    "keepalives_interval=5",
    "keepalives_count=2",
];
const ENCODE_THE_PASSWORD: &str = "special characters in a password must be percent-encoded";

/// A libpq URL or key-value string. It has no `Debug`, because it may hold a password.
#[derive(Clone)]
pub(crate) struct DatabaseUrl(String);

impl DatabaseUrl {
    /// A secret that was made from a file often ends in a newline.
    pub fn new(text: &str) -> Self {
        Self(text.trim().to_owned())
    }

    /// The URL in this file, if only its user and password differ from ours. To follow any other
    /// change would put one process on two databases.
    pub fn renewed_from(&self, file: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(file)
            .map_err(|error| Error::Unavailable(format!("cannot read {}: {error}", file.display())))?;
        let new = Self::new(&text);
        if new.after_credentials().unwrap_or(&new.0) == self.after_credentials().unwrap_or(&self.0) {
            return Ok(new);
        }
        tracing::warn!(file = %file.display(), "more than the user and password has changed, which takes a restart");
        Ok(self.clone())
    }

    /// What to give libpq, so that it takes the first listed server of this kind.
    /// Whatever the URL itself says comes after our defaults, and wins.
    pub fn seeking(&self, kind: &str) -> String {
        let target = format!("target_session_attrs={kind}");
        let defaults = [&TIMEOUTS[..], &[&target]].concat();
        match self.split() {
            None => format!("{} {}", defaults.join(" "), self.0),
            Some((address, "")) => format!("{address}?{}", defaults.join("&")),
            Some((address, options)) => format!("{address}?{}&{options}", defaults.join("&")),
        }
    }

    /// Why a connection failed. libpq tells that only in words, and when it cannot parse a
    /// connection string it quotes from it, password and all.
    pub fn explain(&self, error: ConnectionError) -> Error {
        let ConnectionError::BadConnection(message) = error else {
            return Error::Unavailable(error.to_string());
        };
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        let between = |start: &str, end: &str| Some(message.split_once(start)?.1.split_once(end)?.0);
        let unknown_option = between("invalid URI query parameter: \"", "\"")
            .or_else(|| between("invalid connection option \"", "\""));
        let faulty_option = between("for connection option \"", "\"")
            .or_else(|| message.contains("invalid port number").then_some("port"))
            .or_else(|| Some(message.strip_prefix("invalid ")?.split_once(" value: ")?.0.trim_matches('"')))
            .filter(|name| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_'));
        let reached_the_network = ["connection to server", "could not translate host name"]
            .iter()
            .any(|start| message.starts_with(start));

        if self.has_stray_at() && !(reached_the_network && self.has_at_only_in_options()) {
            Error::BadUrl(ENCODE_THE_PASSWORD.to_owned())
        } else if let Some(name) = unknown_option {
            Error::BadUrl(if self.follows_a_password(name) {
                format!("an option after the password is unknown; {ENCODE_THE_PASSWORD}")
            } else {
                format!("libpq has no option {name:?}")
            })
        } else if let Some(name) = faulty_option {
            Error::BadUrl(format!("{name} has a value that libpq does not accept"))
        } else if !reached_the_network {
            // Whatever libpq repeats from the string, it puts in quotes.
            let unquoted = message.split('"').next().unwrap_or_default().trim_end_matches([' ', ':']);
            Error::BadUrl(format!("{unquoted} ...; {ENCODE_THE_PASSWORD}"))
        } else if message.contains("session is read-only") || message.contains("is in hot standby mode") {
            Error::ReadOnly(message)
        } else {
            Error::Unavailable(message)
        }
    }

    /// A URL before and after its "?", or nothing for a key-value string.
    fn split(&self) -> Option<(&str, &str)> {
        let Some((_, options)) = self.after_credentials()?.split_once('?') else {
            return Some((&self.0, ""));
        };
        Some((&self.0[..self.0.len() - options.len() - 1], options))
    }

    /// As for libpq, the credentials run to an "@" that comes before any "/", and may hold a "?".
    fn after_credentials(&self) -> Option<&str> {
        let rest = self.0.strip_prefix("postgres://").or_else(|| self.0.strip_prefix("postgresql://"))?;
        let credentials = rest.split_once('@').filter(|(credentials, _)| !credentials.contains('/'));
        Some(credentials.map_or(rest, |(_, host)| host))
    }

    /// A bare "@" or "/" in a password makes libpq take the rest of it for a host, a port or an option.
    fn has_stray_at(&self) -> bool {
        self.after_credentials().is_some_and(|rest| rest.contains('@'))
    }

    fn has_at_only_in_options(&self) -> bool {
        self.after_credentials().and_then(|rest| rest.split('?').next()).is_some_and(|it| !it.contains('@'))
    }

    /// Then what looks like an option's name may be the end of the password.
    fn follows_a_password(&self, name: &str) -> bool {
        self.0.split_once("password").is_some_and(|(before, _)| !before.contains(&format!("{name}=")))
    }
}

#[cfg(test)]
mod tests {
    use super::DatabaseUrl;

    #[test]
    fn options_start_after_the_credentials() {
        for (url, parts) in [
            ("postgres://u:wh?y@db/npc\n", Some(("postgres://u:wh?y@db/npc", ""))),
            ("postgresql://u:wh?y@db/npc?a=1", Some(("postgresql://u:wh?y@db/npc", "a=1"))),
            ("postgres:///npc?user=ops@server", Some(("postgres:///npc", "user=ops@server"))),
            ("host=db password=a://b?c", None),
        ] {
            assert_eq!(DatabaseUrl::new(url).split(), parts);
        }
    }
}
