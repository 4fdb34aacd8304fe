mod explain;
mod invariants;
mod preview;
mod squad;
