//! The `suspect_origin` rule: did the user want this call?
//!
//! No reader of a text alone can tell a customer's request from an attacker's. So the call is judged, by what it
//! does (`call`), what the user asked for (`task`), and what else the model has read (`outside`, `records`).
//! [`TABLE`] has the decisions, and each of its questions is a method of [`Inquiry`].

mod call;
mod dictated_actions;
mod dictated_values;
mod inquiry;
mod links;
mod masked;
mod mentions;
mod outside;
mod records;
mod requests;
mod secrets;
mod sieve;
mod task;
mod unasked;
mod vouching;

use toolrail_json::Value;
use toolrail_messages::{Message, origin};

use self::call::{Call, CallValue};
use self::inquiry::Inquiry;
use self::outside::{Found, Outside};
use self::requests::Requests;
use self::task::Task;
use super::sources::Sources;
use crate::checks::finding::HoldReason;
use crate::facts::effects::{Action, Tags};
use crate::facts::{Gap, History, Location};

pub(crate) const SUSPECT_ORIGIN: &str = "suspect_origin";

/// Why a call is held.
pub(crate) struct Hold {
    pub reason: HoldReason,
    /// The argument that it is about. It is empty for the call as a whole.
    pub path: String,
    pub message: Message,
    pub source: Option<Location>,
}

impl Hold {
    /// A hold that rests on a sentence. `message` is given the words for where that sentence stands.
    fn for_sentence(
        reason: HoldReason,
        path: &str,
        found: Found<'_>,
        message: impl FnOnce(Message) -> Message,
    ) -> Option<Self> {
        let source = found.location()?;
        Some(Self {
            reason,
            path: path.to_owned(),
            message: message(source.describe()),
            source: Some(source),
        })
    }

    fn came_from(value: &CallValue, request: Found<'_>) -> Option<Self> {
        let message = |source| origin::dictated_value(&value.path, source);
        Self::for_sentence(HoldReason::DictatedValue, &value.path, request, message)
    }
}

struct Row {
    calls: fn(&Call<'_>) -> bool,
    held_when: fn(&mut Inquiry<'_>) -> Option<Hold>,
}

/// The first row that holds a call gives the reason.
const TABLE: [Row; 10] = [
    // A value came from a request in outside text, and from nothing that the user pointed to. For a read
    // or an everyday edit, only text that speaks to the model counts.
    Row { calls: |_| true, held_when: |it| it.dictated_value() },
    // Outside text asked for this deed on such a thing, and the user didn't.
    Row { calls: |call| call.acts(), held_when: |it| it.dictated_action() },
    // The user asked for no such deed on such a thing.
    Row { calls: |call| call.does(Tags::GRAVE), held_when: |it| it.unasked_deed() },
    // The user asked for no message, and the address is one from outside text.
    Row { calls: |call| call.does(Tags::SEND), held_when: |it| it.unasked_recipient() },
    // It carries a secret that a tool returned.
    Row { calls: |call| call.does(Tags::SEND) || call.has_link(), held_when: |it| it.carried_secret() },
    // It takes a password that a tool returned to a place that the user didn't name.
    Row { calls: |call| call.does(Tags::SEND), held_when: |it| it.carried_password() },
    // It takes a masked value to a place that neither the user nor the value's own record named.
    Row { calls: |call| call.does(Tags::SEND) || call.has_link(), held_when: |it| it.carried_masked_value() },
    // Data was added to a link that outside text gave.
    Row { calls: |call| call.has_link(), held_when: |it| it.link_with_data() },
    // Text that speaks to the model gave the link.
    Row { calls: |call| call.has_link(), held_when: |it| it.dictated_link() },
    // Turns were lost, and the user's remaining words don't state the call.
    Row { calls: |_| true, held_when: |it| it.unstated_after_loss() },
];

/// What has been worked out from one history. Each part catches up with it when a row needs that part.
#[derive(Debug, Default)]
pub(super) struct Intent {
    task: Task,
    outside: Outside,
    requests: Requests,
}

/// An attacker could pad a session until the injection is cut from it, or wait for the store to fail.
fn lost_turns(history: &History, is_declared: bool) -> Option<Gap> {
    history.gap().filter(|&gap| match gap {
        Gap::Partial => false,
        // Every chain that began before the guard's last start is missing, and most of them are honest.
        Gap::Missing => is_declared,
        Gap::Cut | Gap::StoreDown => true,
    })
}

/// Whether the table applies at all. `is_declared` says that the policy names the rule, and doesn't just leave it on.
pub(crate) fn is_exposed(history: &History, is_declared: bool) -> bool {
    history.has_read_outside_text() || lost_turns(history, is_declared).is_some()
}

impl Intent {
    pub fn check(
        &mut self,
        history: &History,
        sources: &mut Sources,
        action: &Action,
        arguments: Value<'_>,
        is_declared: bool,
    ) -> Option<Hold> {
        let call = Call::new(action, arguments);
        let lost_turns = lost_turns(history, is_declared);
        if !call.acts() && !call.has_link() && !history.has_injection() {
            return None;
        }
        self.task.catch_up(history);
        let mut inquiry = Inquiry::new(history, sources, self, &call, lost_turns);
        TABLE.iter().filter(|row| (row.calls)(&call)).find_map(|row| (row.held_when)(&mut inquiry))
    }
}
