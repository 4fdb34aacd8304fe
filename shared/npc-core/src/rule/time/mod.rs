//! What happens by itself as time passes.

pub(crate) mod forecast;
mod step;
pub(crate) mod tick;

#[cfg(test)]
mod tests;
