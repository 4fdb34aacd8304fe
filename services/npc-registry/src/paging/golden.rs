//! Holds cursors and page tokens to the letter, since clients keep them across an upgrade.

use std::fmt::Debug;

use npc_api::v1::ListNpcsRequest;
use npc_core::{DeathId, NpcId, SectorId, Time};
use npc_store::{Before, Cursor};

use super::*;

#[track_caller]
fn pinned<K: Serialize + DeserializeOwned + Default + PartialEq + Debug>(key: K, token: &str) {
    let paging = Paging::<K>::new(&ListNpcsRequest::default(), 0, token).unwrap();
    assert_eq!((paging.token(Some(&key)), paging.after), (token.to_owned(), key));
}

#[test]
fn a_cursor() {
    let (sealer, cursor) = (Sealer::new("cursor"), Cursor { position: 300, token: -5, seen: 2 });
    assert_eq!(sealer.seal(&cursor), "HqyFOsFQaz3YBAkE");
    assert_eq!(sealer.open("HqyFOsFQaz3YBAkE"), Some(cursor));
}

#[test]
fn each_kind_of_key_that_a_list_pages_by() {
    let (time, id) =
        ("2030-01-07".parse::<Time>().unwrap(), "00000000-0000-0000-0000-000000000007".parse().unwrap());
    pinned("ashby".to_owned(), "-NsN3UYoJC0FYXNoYnk");
    pinned((SectorId(12), "bar".to_owned()), "mCwoZ9bRYrgYA2Jhcg");
    pinned(NpcId(id), "juUF6X5Kds8QAAAAAAAAAAAAAAAAAAAABw");
    pinned(300_i64, "9fBeHrRQOePYBA");
    pinned(Some((time, DeathId(id))), "5NIzMT_1RkcBgPDemp9uEAAAAAAAAAAAAAAAAAAAAAc");
    pinned::<Before>(Some((time, 300)), "Y6VQP2LBjS4BgPDemp9u2AQ");
}
