//! The `npc.v1` API: generated messages, clients and servers, and their conversion to and from
//! the core's types.

mod call;
mod client;
mod codec;
mod mask;
pub mod reflect;
mod status;
mod weight;
mod wire;

pub use call::{Call, Paged, Write};
pub use client::{Client, Messages};
pub use codec::{ADMISSION, Admission};
pub use mask::{apply_mask, check_etag, etag_of};
pub use status::{faults_of, reason_of, to_status};
pub use wire::{FromWire, ToWire, event, to_json};

#[allow(clippy::large_enum_variant, clippy::doc_lazy_continuation, reason = "generated")]
pub mod v1 {
    tonic::include_proto!("npc.v1");
}

pub const MAX_REQUEST_BYTES: usize = 32 << 20;
/// Leaves room below 3 MiB for what surrounds a reply's list.
pub const MAX_LIST_BYTES: usize = (3 << 20) - (256 << 10);
pub const MAX_PAGE_SIZE: i32 = 1_000;
