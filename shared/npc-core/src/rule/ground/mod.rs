//! What every other rule stands on: whether a command fits, and which sectors a place means.

pub(crate) mod guard;
pub(crate) mod lookup;
pub(crate) mod place;
pub(crate) mod venue;

#[cfg(test)]
mod tests;
