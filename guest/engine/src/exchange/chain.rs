//! Chaining from a streamed Responses reply whose calls were replaced by an explanation.
//!
//! An unstreamed reply gets an id that carries the refused calls. A stream has already sent its id, so
//! the instance remembers the other. Where it doesn't, the provider refuses the next turn.

use sha2::{Digest, Sha256};
use toolrail_json::{Edits, parse};
use toolrail_wire::{Dialect, Refusal};

use super::Exchange;

impl Exchange {
    pub(super) fn remember_chained_id(&self, reply: &str, refusal: &Refusal) -> Option<()> {
        if self.context.dialect != Dialect::OpenaiResponses || !refusal.as_message {
            return None;
        }
        let explained = self.refuse(reply, refusal).body;
        let [sent, chained] =
            [reply, &explained].map(|body| parse(body).ok()?.get("id").ok().filter(|id| !id.is_null()));
        let (key, chained) = (Sha256::digest(sent?.literal()).into(), chained?.raw());
        self.shared.workspace.try_borrow_mut().ok()?.chained_ids.insert(
            key,
            chained.to_owned(),
            chained.len(),
        );
        Some(())
    }

    pub(super) fn with_chained_id(&self, request: &str) -> Option<String> {
        let ids = &mut self.shared.workspace.try_borrow_mut().ok()?.chained_ids;
        if self.context.dialect != Dialect::OpenaiResponses || ids.is_empty() {
            return None;
        }
        let (previous, mut edits) =
            (parse(request).ok()?.get("previous_response_id").ok()?, Edits::default());
        edits.replace(previous.span(), ids.get(Sha256::digest(previous.literal()).into())?.clone());
        edits.apply(request)
    }
}
