//! Makes a retried write take effect once.

use std::collections::HashMap;

use diesel::prelude::*;
use npc_core::{Reason, RequestId};
use uuid::Uuid;

use crate::schema::answered_requests as answers;
use crate::sql::sql;
use crate::store::Lock;
use crate::{Answer, Result, Tx};

/// What a request is known by when it comes again.
#[derive(Clone, Debug)]
pub struct Receipt {
    pub id: RequestId,
    /// Tells it from another request with the same id.
    pub fingerprint: Vec<u8>,
}

/// Fingerprints and answers, by request id.
pub(crate) struct EarlierAnswers(HashMap<Uuid, (Vec<u8>, Answer)>);

impl EarlierAnswers {
    /// The first answer, if this id has had one.
    pub fn repeat(&self, Receipt { id, fingerprint }: &Receipt) -> Option<Result<Answer>> {
        let (first, answer) = self.0.get(&id.0)?;
        Some(if first == fingerprint {
            Ok(answer.clone())
        } else {
            Err(Reason::RequestIdReused
                .because(format_args!("request_id {id} was used for another request"))
                .into())
        })
    }
}

impl Tx<'_> {
    /// Does the work, unless the request has had an answer. A twin that is in flight is waited for.
    pub fn once(
        &mut self,
        receipt: &Receipt,
        work: impl FnOnce(&mut Self) -> Result<Answer>,
    ) -> Result<Answer> {
        let (high, low) = receipt.id.0.as_u64_pair();
        self.lock(Lock::Request, (high ^ low ^ (high ^ low) >> 32) as i32)?;
        if let Some(answer) = self.earlier_answers([receipt].into_iter())?.repeat(receipt) {
            return answer;
        }
        let answer = work(self)?;
        self.remember_answers(&[(receipt, &answer)])?;
        Ok(answer)
    }

    pub(crate) fn earlier_answers<'r>(
        &mut self,
        receipts: impl Iterator<Item = &'r Receipt>,
    ) -> Result<EarlierAnswers> {
        let ids: Vec<_> = receipts.map(|receipt| receipt.id.0).collect();
        if ids.is_empty() {
            return Ok(EarlierAnswers(HashMap::new()));
        }
        let rows: Vec<(Uuid, (Vec<u8>, Answer))> = answers::table
            .filter(answers::request_id.eq_any(ids))
            .select((answers::request_id, (answers::fingerprint, answers::answer)))
            .load(self.conn)?;
        Ok(EarlierAnswers(HashMap::from_iter(rows)))
    }

    /// If another request has taken one of the ids meanwhile, this fails as a conflict.
    pub(crate) fn remember_answers(&mut self, new: &[(&Receipt, &Answer)]) -> Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        sql!(
            "INSERT INTO answered_requests (request_id, fingerprint, answer) SELECT unnest(?), unnest(?), unnest(?)",
            Vec::from_iter(new.iter().map(|(receipt, _)| receipt.id.0)),
            Vec::from_iter(new.iter().map(|(receipt, _)| &receipt.fingerprint)),
            Vec::from_iter(new.iter().map(|(_, answer)| *answer)),
        )
        .run(self.conn)
        .map(drop)
    }
}
