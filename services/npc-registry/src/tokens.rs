//! Bearer tokens, kept in step with their file. Only their digests are held, and no error quotes a line.
//!
//! A token works only while a good line of the file holds it, so no slip elsewhere undoes a revocation.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use metrics::gauge;
use npc_api::v1::Access;
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use crate::reload;

const SHORTEST_TOKEN: usize = 16;
const LONGEST_NAME: usize = 100;
const PROBLEMS_TOLD: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub name: Arc<str>,
    pub role: Access,
}

/// What the file says.
#[derive(Clone, Default, PartialEq)]
struct Listing {
    holders: HashMap<[u8; 32], Holder>,
    problems: Vec<String>,
}

#[derive(Clone)]
pub struct Tokens {
    path: Arc<Path>,
    listing: watch::Sender<Listing>,
}

impl Tokens {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let listing = Listing::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(!listing.holders.is_empty(), "{}: {}", path.display(), listing.complaint());
        Ok(Self { path: path.into(), listing: watch::Sender::new(listing) })
    }

    pub fn holder(&self, token: &str) -> Option<Holder> {
        self.listing.borrow().holders.get(&digest(token)).cloned()
    }

    /// Returns once the file no longer holds this token.
    pub async fn withdrawal_of(&self, token: &str) {
        let digest = digest(token);
        // It fails only once the sender is gone, and we hold that.
        let _ = self.listing.subscribe().wait_for(|listing| !listing.holders.contains_key(&digest)).await;
    }

    pub async fn follow_file(self) {
        let loaded = self.listing.borrow().clone();
        self.report(&loaded);
        let read = || match Listing::read(&self.path) {
            Ok(listing) => Some(listing),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::PermissionDenied | ErrorKind::IsADirectory
                ) =>
            {
                Some(Listing {
                    holders: HashMap::new(),
                    problems: vec![format!("it cannot be read: {error}")],
                })
            }
            // Running out of open files, say, tells nothing about the file.
            Err(error) => {
                tracing::warn!(%error, "cannot read the tokens just now");
                None
            }
        };
        let apply = |listing: &Listing| {
            self.listing.send_replace(listing.clone());
            tracing::info!(count = listing.holders.len(), "the tokens changed");
            self.report(listing);
        };
        reload::follow(loaded, read, apply).await;
    }

    fn report(&self, listing: &Listing) {
        if !listing.problems.is_empty() {
            tracing::error!(file = %self.path.display(), problems = listing.complaint(), "only the good lines of the tokens file count");
        }
        gauge!("npc_tokens").set(listing.holders.len() as f64);
        gauge!("npc_tokens_file_broken").set(u8::from(!listing.problems.is_empty()));
    }
}

impl Listing {
    fn read(path: &Path) -> io::Result<Self> {
        Ok(Self::parse(&String::from_utf8_lossy(&std::fs::read(path)?)))
    }

    fn parse(text: &str) -> Self {
        let mut listing = Self::default();
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            if let Err(problem) = listing.add(line) {
                listing.problems.push(format!("line {number}: {problem}"));
            }
        }
        if listing.holders.is_empty() {
            listing.problems.push("it holds no token, so every caller is refused".to_owned());
        }
        listing
    }

    fn add(&mut self, line: &str) -> anyhow::Result<()> {
        let words: Vec<_> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        let [name, role, token] = words[..] else {
            ensure!(words.is_empty(), "expected a name, a role and a token");
            return Ok(());
        };
        let role = Access::from_str_name(&format!("ACCESS_{}", role.to_ascii_uppercase()))
            .filter(|role| *role != Access::Unspecified)
            .context("the role must be reader, game or admin")?;
        ensure!(
            name.len() <= LONGEST_NAME && !name.contains(char::is_control),
            "the name must be printable, and at most {LONGEST_NAME} bytes"
        );
        let is_fit = token.len() >= SHORTEST_TOKEN && token.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(is_fit, "the token must be at least {SHORTEST_TOKEN} printable ASCII characters");
        let earlier = self.holders.remove(&digest(token));
        let is_repeated = earlier.is_some();
        let holder = earlier
            .filter(|earlier| earlier.role <= role)
            .unwrap_or_else(|| Holder { name: name.into(), role });
        self.holders.insert(digest(token), holder);
        ensure!(!is_repeated, "the token is listed twice, and has the lesser role");
        Ok(())
    }

    fn complaint(&self) -> String {
        self.problems[..self.problems.len().min(PROBLEMS_TOLD)].join("; ")
    }
}

fn digest(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}
