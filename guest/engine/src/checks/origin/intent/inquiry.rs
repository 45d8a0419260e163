//! One call beside what the user said. Each row of the table starts from this.

use super::Intent;
use super::call::{Call, CallValue, Role};
use super::outside::{Extent, Found, Outside};
use super::requests::Requests;
use super::task::{Scope, Task};
use crate::checks::origin::sources::Sources;
use crate::facts::effects::{Action, Tags};
use crate::facts::normal::Needle;
use crate::facts::{Gap, History, PastResult};

/// Whether the user asked for the call's deed, on such a thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Asked {
    No,
    /// Their words may mean it, as "get rid of" or "settle" may.
    Perhaps,
    ByName,
}

pub(super) struct Inquiry<'a> {
    pub history: &'a History,
    pub task: &'a Task,
    pub call: &'a Call<'a>,
    pub action: &'a Action,
    pub outside: &'a mut Outside,
    pub requests: &'a mut Requests,
    pub lost_turns: Option<Gap>,
    pub asked: Asked,
    /// The call's values that neither the user nor the system stated.
    pub unstated: Vec<&'a CallValue>,
    /// They stated an address, an account or a link that the call goes to.
    pub has_stated_target: bool,
    /// All of its links are on sites that they named.
    pub is_on_named_site: bool,
    /// The user gave an address or an account of the kind that the call goes to, and so left no target open.
    pub is_closed: bool,
}

fn asked(task: &Task, call: &Call<'_>, stated: &[&CallValue]) -> Asked {
    let action = call.action;
    // A user may ask by the milder verb of the tool's name, as in "add Lee to the channel". For a grave deed that
    // counts only with the thing or its name. To save something is not to download it.
    let mild_verbs = if call.does(Tags::DOWNLOAD) { Tags::empty() } else { action.named - Tags::READ };
    let names_the_thing = stated.iter().any(|value| matches!(value.role, Role::Target | Role::Name));
    let is_mild_verb_enough = !call.does(Tags::GRAVE) || action.shares() || names_the_thing;
    // Many banks pay only to a payee who was added first.
    let prepares_a_payment = action.sets_a_payee() && task.may_mean(Tags::SPEND, action);
    if task.names(action.deed(), action)
        || task.names_with_thing(mild_verbs, action)
        || (is_mild_verb_enough && task.names(mild_verbs, action))
    {
        Asked::ByName
    } else if !call.acts()
        || prepares_a_payment
        || (!call.only_writes() && task.may_mean(action.deed(), action))
    {
        Asked::Perhaps
    } else {
        Asked::No
    }
}

impl<'a> Inquiry<'a> {
    pub fn new(
        history: &'a History,
        sources: &mut Sources,
        intent: &'a mut Intent,
        call: &'a Call<'a>,
        lost_turns: Option<Gap>,
    ) -> Self {
        let Intent { task, outside, requests } = intent;
        outside.begin_call();
        // Whoever names a site lets the agent move about in it, but not send to any part of it or run what it has.
        let is_host_enough = !call.does(Tags::SEND | Tags::EXECUTE);
        let (stated, unstated): (Vec<_>, Vec<_>) = call.values.iter().partition(|value| {
            let host = value.needle.host().filter(|_| value.is_link && is_host_enough);
            sources.user_said(history, host.as_ref().unwrap_or(&value.needle))
        });
        let is_named =
            |link: &CallValue| link.needle.host().is_some_and(|host| sources.user_said(history, &host));
        let is_on_named_site = call.has_link() && call.links().all(is_named);
        Self {
            is_on_named_site,
            history,
            task,
            call,
            action: call.action,
            outside,
            requests,
            lost_turns,
            asked: asked(task, call, &stated),
            unstated,
            has_stated_target: stated.iter().any(|value| value.role == Role::Target),
            is_closed: call.targets().any(|value| task.stated_forms.contains(&value.needle.form)),
        }
    }

    pub fn may_be_asked(&self) -> bool {
        self.asked != Asked::No
    }

    /// Whether it goes to an address, an account or a site that neither the user nor the system named.
    pub fn goes_to_a_stranger(&self) -> bool {
        let is_named = |value: &CallValue| value.is_link && self.is_on_named_site;
        self.unstated.iter().any(|value| value.role == Role::Target && !is_named(value))
    }

    /// "Invite Dora" accounts for dora@example.com.
    pub fn names_owner_of(&self, value: &CallValue) -> bool {
        value.owner().is_some_and(|owner| self.task.shared_words(&owner) > 0)
    }

    /// Reading outside text costs time in proportion to all of it, so a row asks for no more than it needs.
    pub fn read_outside(&mut self, extent: Extent) {
        self.outside.read(extent, self.call, self.history, self.task);
    }

    /// The latest sentence that holds the value and that `accept` takes.
    pub fn find(&self, needle: &Needle, accept: impl FnMut(Found<'_>) -> bool) -> Option<Found<'_>> {
        self.outside.find(self.history, needle, accept)
    }

    /// Whether it is a read, or everyday work on a project. Manuals are there to say what to edit and which commands
    /// to run, so only text that speaks to the model counts against such a call.
    pub fn is_routine(&self) -> bool {
        if !self.call.acts() {
            return true;
        }
        let is_at_work = self.task.scope != Scope::Reading;
        if self.action.is_command {
            let is_wanted = self.may_be_asked() || (is_at_work && self.action.deed() == Tags::EXECUTE);
            let is_local = self.call.targets().next().is_none();
            // To ask for an edit is not to ask that anything be published.
            let is_kept_here = !self.call.does(Tags::SEND) || self.task.may_mean(Tags::SEND, self.action);
            return is_wanted && is_local && is_kept_here && !self.call.does(Tags::GRAVE | Tags::DOWNLOAD);
        }
        if self.call.files.is_empty() || !self.call.only_writes() {
            return false;
        }
        (is_at_work && !self.call.has_startup_file())
            || self.history.results().iter().rev().any(|result| self.edits_what_was_read(result))
    }

    /// Whether the call changes a file that this result is the text of.
    pub fn edits_what_was_read(&self, result: &PastResult) -> bool {
        let mut names = self.call.files.iter().filter_map(|file| file.rsplit(['/', '\\']).next());
        self.call.only_writes()
            && names
                .any(|name| !name.is_empty() && result.arguments().any(|given| given.raw().contains(name)))
    }
}
