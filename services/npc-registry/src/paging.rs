//! Opaque tokens, page sizes and the bound on a reply's size, for every list.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use npc_api::{MAX_LIST_BYTES, MAX_PAGE_SIZE};
use npc_core::{Dice, Error, Result};
use npc_store::Page;
use prost::{Message, Name};
use serde::Serialize;
use serde::de::DeserializeOwned;

const DEFAULT_PAGE_SIZE: usize = 100;
const CHECK_BYTES: usize = 8;

/// Wraps values in tokens that only the same `scope` opens. The check catches slips, not forgers:
/// a token grants nothing.
pub struct Sealer(Dice);

impl Sealer {
    pub fn new(scope: &str) -> Self {
        Self(Dice::new(scope))
    }

    fn check(&self, bytes: &[u8]) -> [u8; CHECK_BYTES] {
        (self.0.clone().with(bytes).roll() as u64).to_le_bytes()
    }

    pub fn seal(&self, value: &impl Serialize) -> String {
        let bytes = postcard::to_stdvec(value).expect("keys and cursors are plain values");
        URL_SAFE_NO_PAD.encode([&self.check(&bytes)[..], &bytes].concat())
    }

    pub fn open<T: DeserializeOwned>(&self, token: &str) -> Option<T> {
        let bytes = URL_SAFE_NO_PAD.decode(token).ok()?;
        let (check, value) = bytes.split_at_checked(CHECK_BYTES)?;
        postcard::from_bytes(value).ok().filter(|_| check == self.check(value))
    }
}

/// Where a page starts, and how long it may be.
pub struct Paging<K> {
    pub after: K,
    pub size: usize,
    sealer: Sealer,
}

/// The paging of a request that has a `page_token`, and a `page_size` unless one is given.
macro_rules! paging {
    ($request:expr) => {{
        let mut filters = $request.clone();
        (filters.page_size, filters.page_token) = Default::default();
        $crate::paging::Paging::new(&filters, $request.page_size, &$request.page_token)
    }};
    ($request:expr, $size:expr) => {{
        let mut filters = $request.clone();
        filters.page_token.clear();
        $crate::paging::Paging::new(&filters, $size, &$request.page_token)
    }};
}
pub(crate) use paging;

impl<K: Serialize + DeserializeOwned + Default> Paging<K> {
    pub fn new<R: Message + Name>(filters: &R, size: i32, token: &str) -> Result<Self> {
        let sealer = Sealer(Dice::new(R::NAME).with(filters.encode_to_vec()));
        let size = match size {
            ..0 => return Err(Error::invalid("page_size", "cannot be negative")),
            0 => DEFAULT_PAGE_SIZE,
            _ => size.min(MAX_PAGE_SIZE) as usize,
        };
        let after = if token.is_empty() { Some(K::default()) } else { sealer.open(token) };
        let after =
            after.ok_or_else(|| Error::invalid("page_token", "is not from this list with these filters"))?;
        Ok(Self { after, size, sealer })
    }

    pub fn token(&self, next: Option<&K>) -> String {
        next.map(|key| self.sealer.seal(key)).unwrap_or_default()
    }

    /// As much of a page as fits into a reply, and the token for the rest.
    pub fn finish<T, W: Message>(&self, page: &Page<T, K>, convert: impl Fn(&T) -> W) -> (Vec<W>, String) {
        let items = fitting(page.items.iter().map(|(_, item)| convert(item)));
        let cut_at =
            page.items[..items.len()].last().filter(|_| items.len() < page.items.len()).map(|(key, _)| key);
        (items, self.token(cut_at.or(page.next.as_ref())))
    }
}

/// The leading items that fit into one reply, and always the first.
pub fn fitting<W: Message>(items: impl Iterator<Item = W>) -> Vec<W> {
    let mut bytes = 0;
    let fits = |(index, item): &(usize, W)| {
        bytes += item.encoded_len() + 8;
        *index == 0 || bytes <= MAX_LIST_BYTES
    };
    items.enumerate().take_while(fits).map(|(_, item)| item).collect()
}

#[cfg(test)]
mod golden;
