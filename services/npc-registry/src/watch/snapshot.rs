//! Reads the NPCs that match a filter and the end of the log from one database snapshot.
//!
//! The NPCs go to a spool at the database's pace, so a slow client holds no connection.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::sync::{Arc, Weak};
use std::time::Duration;

use npc_api::{MAX_PAGE_SIZE, ToWire, v1};
use npc_core::{NpcId, Viewed};
use npc_store::{Account, Call, Cursor, Error, NpcFilter, Result, Store, Tx};
use prost::Message;
use tempfile::SpooledTempFile;

use super::stream::{LOOK_FOR_ROOM_EVERY, MESSAGE_BYTES};
use super::{Filter, Hub};

const IN_MEMORY_BYTES: usize = 16 << 10;
const LONGEST_SNAPSHOT: Duration = Duration::from_secs(600);
const PAGE: usize = MAX_PAGE_SIZE as usize;
/// A snapshot that reads no more NPCs or pages than these does not queue behind large ones.
const MOST_NPCS_WHEN_SMALL: usize = PAGE - 1;
const MOST_PAGES_WHEN_SMALL: usize = 50;

pub struct Snapshot {
    pub cursor: Cursor,
    /// It has more than one part.
    pub is_large: bool,
    /// Parts, each compressed and after its length.
    spool: BufReader<SpooledTempFile>,
    _spool_bytes: Account,
}

fn spool_failed(error: io::Error) -> Error {
    Error::Internal(format!("cannot spool a snapshot to the temporary folder: {error}"))
}

impl Snapshot {
    /// Its size is not known beforehand, so each is first tried as a small one.
    pub async fn take(hub: &Hub, filter: &Arc<Filter>) -> Result<Self> {
        // Dropped with this future, which tells the reading thread that the client has gone.
        let client = Arc::new(());
        let read = |must_be_small| {
            let (filter, client, bytes) = (filter.clone(), Arc::downgrade(&client), hub.spool.account());
            hub.backend.run(move |store| Self::read(store, &filter, must_be_small, &client, bytes))
        };
        let turn = hub.own_reads.acquire().await;
        match read(true).await {
            Err(Error::NoRoom) => drop(turn),
            outcome => return outcome,
        }
        let _turn = hub.snapshots.acquire().await;
        while !hub.spool.is_below(100) {
            // That closes the connections of those who do not read theirs.
            hub.backend.budget.note_shortage();
            tokio::time::sleep(LOOK_FOR_ROOM_EVERY).await;
        }
        read(false).await
    }

    fn read(
        store: &Store,
        filter: &Filter,
        must_be_small: bool,
        client: &Weak<()>,
        bytes: Account,
    ) -> Result<Self> {
        let (cursor, parts, spool) = store.read(&Call::within(LONGEST_SNAPSHOT), |tx| {
            let (cursor, mut spool) = (tx.log_head()?, SpooledTempFile::new(IN_MEMORY_BYTES));
            let (mut npcs, mut pages, mut parts) = (0, 0, 0);
            each_page(tx, filter, |mut profiles| {
                (npcs, pages) = (npcs + profiles.len(), pages + 1);
                if must_be_small && (npcs > MOST_NPCS_WHEN_SMALL || pages > MOST_PAGES_WHEN_SMALL) {
                    return Err(Error::NoRoom);
                }
                profiles.retain(|profile| filter.passes_npc(profile));
                let mut rest = profiles.iter().map(ToWire::to_wire).peekable();
                while rest.peek().is_some() {
                    let part = lz4_flex::compress_prepend_size(&next_message(&mut rest).encode_to_vec());
                    bytes.charge_regardless(part.len());
                    spool
                        .write_all(&[&part.len().to_le_bytes()[..], &part].concat())
                        .map_err(spool_failed)?;
                    parts += 1;
                }
                if client.strong_count() > 0 { Ok(()) } else { Err(Error::DeadlineExceeded) }
            })?;
            spool.rewind().map_err(spool_failed)?;
            Ok((cursor, parts, spool))
        })?;
        Ok(Self { cursor, is_large: parts > 1, spool: BufReader::new(spool), _spool_bytes: bytes })
    }

    pub fn next_part(&mut self) -> Result<Option<v1::WatchEventsResponse>> {
        let mut read = || {
            if self.spool.fill_buf()?.is_empty() {
                return Ok(None);
            }
            let mut length = [0; size_of::<usize>()];
            self.spool.read_exact(&mut length)?;
            let mut part = vec![0; usize::from_le_bytes(length)];
            self.spool.read_exact(&mut part)?;
            let message = lz4_flex::decompress_size_prepended(&part).map_err(io::Error::other)?;
            Ok(Some(Message::decode(&message[..])?))
        };
        read().map_err(spool_failed)
    }
}

fn next_message(npcs: &mut impl Iterator<Item = v1::Npc>) -> v1::WatchEventsResponse {
    let (mut snapshot, mut bytes) = (Vec::new(), 0);
    while bytes < MESSAGE_BYTES
        && let Some(npc) = npcs.next()
    {
        bytes += npc.encoded_len();
        snapshot.push(npc);
    }
    v1::WatchEventsResponse { snapshot, ..Default::default() }
}

/// Reads through the narrowest of the filter's lists. The pages may hold more than it lets through.
fn each_page(
    tx: &mut Tx<'_>,
    filter: &Filter,
    mut visit: impl FnMut(Vec<Viewed>) -> Result<()>,
) -> Result<()> {
    if !filter.npcs.is_empty() {
        let mut rest = &Vec::from_iter(filter.npcs.iter().copied())[..];
        while !rest.is_empty() {
            let (profiles, count) = tx.leading_npcs(&rest[..rest.len().min(PAGE)], filter.view)?;
            visit(profiles)?;
            rest = &rest[count..];
        }
        return Ok(());
    }
    let all = || NpcFilter { living_only: filter.living_only, ..NpcFilter::default() };
    let lists: Vec<_> = match filter.only_regions() {
        _ if !filter.sectors.is_empty() => {
            filter.sectors.iter().map(|&sector| NpcFilter { sector_id: Some(sector), ..all() }).collect()
        }
        Some(regions) => {
            regions.iter().map(|&region| NpcFilter { region_id: Some(region), ..all() }).collect()
        }
        None => vec![all()],
    };
    for list in lists {
        let mut next = Some(NpcId::default());
        while let Some(after) = next {
            let page = tx.list_npcs(&list, filter.view, after, PAGE)?;
            next = page.next;
            visit(page.items.into_iter().map(|(_, profile)| profile).collect())?;
        }
    }
    Ok(())
}
