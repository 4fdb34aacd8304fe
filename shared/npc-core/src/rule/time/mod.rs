//! What happens by itself as time passes.

mod step;
pub(crate) mod tick;
