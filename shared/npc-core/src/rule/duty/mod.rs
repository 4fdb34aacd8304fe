//! What takes an NPC off its schedule: the change of shift, orders and fights.

pub(crate) mod chase;
pub(crate) mod directive;
pub(crate) mod dispatch;
pub(crate) mod engagement;
pub(crate) mod shift;

#[cfg(test)]
mod tests;
