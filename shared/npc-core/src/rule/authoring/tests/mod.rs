mod definitions;
mod lodging_edits;
mod notes;
mod npc_edits;
mod provision;
mod reapply;
mod removal;
mod roster_edits;
