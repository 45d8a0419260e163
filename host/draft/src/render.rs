//! Writes the proposals as a commented policy.

use toolrail_wire::EventKind;

use crate::Draft;
use crate::evidence::{Argument, Tool};
use crate::names::{self, Effect};
use crate::proposal::{ENOUGH, Proposal, SOME, Standing, count, roughly, round_up};
use crate::rules::Subject;
use crate::yaml::{Lines, scalar};

/// An argument that a rule can name.
struct Place<'e> {
    path: String,
    subject: Subject<'e>,
    /// Why it may be absent.
    optional: Option<String>,
}

struct Block {
    path: String,
    optional: Option<String>,
    proposals: Vec<Proposal>,
}

impl Block {
    fn is_live(&self) -> bool {
        self.proposals.iter().any(Proposal::is_live)
    }
}

struct Entry<'e> {
    name: &'e str,
    tool: &'e Tool,
    effect: Effect,
    places: Vec<Place<'e>>,
}

pub(crate) fn policy(draft: &Draft) -> String {
    let named = draft.tools.iter().filter(|(name, _)| names::is_plain_tool(name));
    let mut entries: Vec<_> = named.map(|(name, tool)| Entry::new(name, tool)).collect();
    entries.sort_by_key(|entry| (entry.effect == Effect::Reads, entry.effect == Effect::Unclear));
    let largest_amount =
        entries.iter().flat_map(Entry::amounts).filter_map(|place| place.subject.largest()).reduce(f64::max);

    let mut tools = Lines::default();
    let mut needs_approver = false;
    for entry in &entries {
        needs_approver |= entry.write(largest_amount, &mut tools);
    }
    let mut out = Lines::default();
    header(draft, draft.tools.len() - entries.len(), &mut out);
    out.blank();
    out.setting(0, true, "version: 1", "");
    out.setting(0, false, "mode: monitor", "report everything and change nothing, for a trial");
    out.setting(0, false, "unknown_tools: review", "once every tool is listed below");
    if needs_approver {
        out.blank();
        out.comment(0, "To enforce `require_human`, a live host needs an approver, or `serve --approvals`.");
        out.setting(0, false, "services:", "");
        out.setting(
            0,
            false,
            "  approver: {url: \"http://127.0.0.1:8081\", api_key_env: TOOLRAIL_SUBMIT_TOKEN}",
            "",
        );
    }
    out.blank();
    out.setting(0, true, if entries.is_empty() { "tools: []" } else { "tools:" }, "");
    out.finish() + tools.finish().trim_start_matches('\n')
}

fn header(draft: &Draft, unnamed: usize, out: &mut Lines) {
    let calls = draft.tools.values().map(|tool| tool.arguments.present).sum();
    let (calls, tools) = (count(calls, "call"), count(draft.tools.len(), "tool"));
    out.comment(
        0,
        &format!("Drafted by `host-runner init` from {calls} and {tools}. Read it before you enforce it."),
    );
    out.comment(0, &format!("A rule learned from fewer than {SOME} calls is commented out; from fewer than {ENOUGH}, it asks for review."));
    out.comment(0, "What a tool does is guessed from its name.");
    for (number, noun, cause) in [
        (
            draft.held_calls,
            "call",
            "that the default policy would hold, or that followed suspect text unchecked",
        ),
        (draft.unread_records, "record", "that couldn't be checked"),
        (unnamed, "tool", "whose name is a glob, is too long or holds personal data"),
    ] {
        if number > 0 {
            out.comment(0, &format!("Left out: {} {cause}.", count(number, noun)));
        }
    }
}

impl<'e> Entry<'e> {
    fn new(name: &'e str, tool: &'e Tool) -> Self {
        let mut entry = Self { name, tool, effect: names::effect(name, tool), places: Vec::new() };
        if entry.effect != Effect::Reads {
            entry.add_places(&tool.arguments, "", None);
        }
        entry
    }

    /// A key under a list applies to each element, so `items.price` needs no `[*]`.
    fn add_places(&mut self, parent: &'e Argument, prefix: &str, inherited: Option<&String>) {
        for (key, argument) in
            parent.members.iter().filter(|(key, _)| names::is_plain_key(key) && !names::is_personal(key))
        {
            let subject = Subject { key, argument, effect: self.effect };
            let (path, optional) =
                (format!("{prefix}{key}"), subject.optional(parent).or(inherited.cloned()));
            let is_object = subject.value_type() == Some("object");
            // Rules on every nested field would bury those that matter.
            if prefix.is_empty() || subject.is_money() || names::is_destination(key) {
                self.places.push(Place { path: path.clone(), subject, optional: optional.clone() });
            }
            if is_object {
                self.add_places(argument, &format!("{path}."), optional.as_ref());
            }
        }
    }

    fn amounts(&self) -> impl Iterator<Item = &Place<'e>> {
        self.places.iter().filter(|place| place.subject.is_money())
    }

    /// Returns whether the entry needs an approver.
    fn write(&self, largest_amount: Option<f64>, out: &mut Lines) -> bool {
        let seems = match self.effect {
            Effect::Reads => "it only reads",
            Effect::Unclear => "its name doesn't say whether it changes anything",
            Effect::Changes | Effect::Irreversible(_) => "it changes something",
            Effect::Sends => "it sends something out",
            Effect::Pays => "it moves or commits money",
        };
        out.blank();
        let calls = count(self.tool.arguments.present, "call");
        out.setting(1, true, &format!("- tool: {}", scalar(self.name)), &format!("{calls}; {seems}"));
        let why = if self.tool.memory.is_some() { "recorded as such" } else { "its name says so" };
        match self.tool.memory.or_else(|| names::memory(self.name, self.effect)) {
            Some(EventKind::MemoryWrite) => out.setting(2, true, "memory: write", why),
            Some(_) => {
                out.setting(2, true, "memory: read", why);
                out.setting(
                    2,
                    true,
                    "shared: true",
                    "keeps reads scanned; drop it if each user has their own store",
                );
            }
            None => {}
        }
        let unnamed = self.tool.arguments.members.keys().filter(|key| !names::is_plain_key(key)).count();
        if unnamed > 0 && self.effect != Effect::Reads {
            out.comment(
                2,
                &format!("Left out: {} whose name no rule can spell.", count(unnamed, "argument")),
            );
        }
        let mut blocks: Vec<_> = self.places.iter().map(|place| place.block(largest_amount)).collect();
        let approval = self.approval(&blocks);
        blocks.retain(|block| !block.proposals.is_empty());
        cover_copies(&mut blocks);
        if approval.is_some() || !blocks.is_empty() {
            out.setting(2, approval.is_some() || blocks.iter().any(Block::is_live), "policy:", "");
        }
        approval.iter().for_each(|approval| write_rule(3, approval, out));
        blocks.iter().for_each(|block| write_block(block, out));
        approval.is_some()
    }

    fn approval(&self, blocks: &[Block]) -> Option<Proposal> {
        let ask = |value: &str, evidence: &str| {
            Some(Proposal::new("require_human", value, Standing::Review, evidence))
        };
        let has_rule = |block: &Block, key| block.proposals.iter().any(|proposal| proposal.key == key);
        let mut amounts = self.places.iter().zip(blocks).filter(|(place, _)| place.subject.is_money());
        if amounts.clone().any(|(_, block)| !has_rule(block, "max") && !has_rule(block, "pattern")) {
            return ask("true", "it takes money in a form that no ceiling can compare");
        }
        match (self.effect, amounts.next(), amounts.next()) {
            (Effect::Irreversible(cause), ..) => ask("true", &format!("looks irreversible: {cause}")),
            (Effect::Pays, Some((place, block)), None)
                if has_rule(block, "max")
                    && place.optional.is_none()
                    && place.subject.argument.present >= SOME =>
            {
                let most = place.subject.largest().unwrap_or_default();
                let condition = format!("{{{}: {}}}", scalar(&format!("{}_gt", place.path)), round_up(most));
                ask(&condition, &format!("a payment can't be undone; the largest was {}", roughly(most)))
            }
            (Effect::Pays, ..) => ask("true", "looks irreversible: it moves or commits money"),
            _ => None,
        }
    }
}

impl Place<'_> {
    fn block(&self, largest_amount: Option<f64>) -> Block {
        Block {
            path: self.path.clone(),
            optional: self.optional.clone(),
            proposals: self.subject.proposals(largest_amount),
        }
    }
}

/// A limit on `to` is no limit while `cc` and `bcc` can name anyone.
fn cover_copies(blocks: &mut Vec<Block>) {
    let is_limit =
        |proposal: &&Proposal| proposal.is_live() && matches!(proposal.key, "domain_allowlist" | "origin");
    let recipients = blocks.iter().filter(|block| matches!(&*block.path, "to" | "recipients"));
    let Some(limits) = recipients
        .map(|block| block.proposals.iter().filter(is_limit).cloned().collect::<Vec<_>>())
        .find(|limits| !limits.is_empty())
    else {
        return;
    };
    for copy in ["cc", "bcc"] {
        if !blocks.iter().any(|block| block.path == copy) {
            let optional = Some("not seen; here in case the tool takes it".to_owned());
            blocks.push(Block { path: copy.to_owned(), optional, proposals: Vec::new() });
        }
        for block in blocks
            .iter_mut()
            .filter(|block| block.path == copy && !block.proposals.iter().any(|rule| is_limit(&rule)))
        {
            block.proposals.retain(|own| limits.iter().all(|limit| limit.key != own.key));
            let borrow = |limit: &Proposal| {
                Proposal::new(limit.key, &limit.value, Standing::Review, "as for the recipients")
            };
            block.proposals.extend(limits.iter().map(borrow));
        }
    }
}

fn write_rule(depth: usize, proposal: &Proposal, out: &mut Lines) {
    out.setting(
        depth,
        proposal.is_live(),
        &format!("{}: {}", proposal.key, proposal.value),
        &proposal.evidence,
    );
}

/// An argument has one `action`, so its least certain live rule sets it.
fn write_block(block: &Block, out: &mut Lines) {
    let is_live = block.is_live();
    out.setting(3, is_live, &format!("{}:", scalar(&block.path)), "");
    block.proposals.iter().for_each(|proposal| write_rule(4, proposal, out));
    if let Some(why) = &block.optional {
        out.setting(4, is_live, "optional: true", why);
    }
    if !is_live || block.proposals.iter().any(|proposal| proposal.standing == Standing::Review) {
        out.setting(4, is_live, "action: review", "not sure enough to deny");
    }
}
