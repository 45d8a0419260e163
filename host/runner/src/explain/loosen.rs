//! Proposes changes to the policy's own rules that would allow a finding, from the narrowest on.
//!
//! `remedy` is for the scans and for held calls, which are allowed by adding lines.

use serde_json::{Value, json};

use super::cause::PolicyMap;
use super::lines::{self, Scope, any_index};
use super::outline::{below, split};
use super::remedy::{Advice, Remedy};
use super::trial::Edit;
use crate::locate::finding::Finding;
use crate::terminal::plain;

/// Nobody could check a longer value before pasting it.
const MAX_VALUE_BYTES: usize = 200;

pub struct Proposal {
    pub edit: Edit,
    pub remedy: Remedy,
}

/// A finding, with what the policy and the record say of it.
pub struct Breach<'a> {
    pub map: &'a PolicyMap,
    pub is_policy_a_list: bool,
    pub finding: &'a Finding,
    pub causes: &'a [String],
    /// The values in its field, or the links that were taken out of a reply.
    pub values: &'a [String],
    /// For a limit, how full it would have been, in per cent.
    pub percent: Option<u32>,
}

impl Breach<'_> {
    pub fn proposals(&self) -> Vec<Proposal> {
        let narrow = self.causes.iter().filter_map(|cause| self.widen(cause));
        let broad = self.causes.iter().filter_map(|cause| self.turn_off(cause));
        narrow.chain(broad).chain(self.without_cause()).collect()
    }

    /// The value, if there is one alone and it can be pasted.
    fn value(&self) -> Option<&str> {
        let [value] = self.values else { return None };
        Some(value.as_str()).filter(|value| value.len() <= MAX_VALUE_BYTES && plain(value) == *value)
    }

    /// A change that keeps the rule, and lets this value through it.
    fn widen(&self, cause: &str) -> Option<Proposal> {
        let (parent, key) = split(cause);
        let extended =
            |added: Vec<Value>| Some(Value::from([self.map.get(cause).as_array()?.clone(), added].concat()));
        let rule = self.finding.rule.as_str();
        let value = match rule {
            "required" => {
                let cost = Advice::new("The argument may then be left out.", "之後可以省略這個引數。");
                return Some(self.set_in(cause, "optional", Some(true.into()), &cost));
            }
            "limit" => return self.raise_limit(cause),
            "allowlist_ref" => return self.add_to_list(self.map.get(cause).as_str()?),
            "unlisted_arguments" => return self.list_argument(parent),
            "require_l3" | "require_human" if key.ends_with("_gt") || key.ends_with("_lt") => {
                number(self.value()?)?
            }
            _ if key != rule => return None,
            "min" | "max" => number(self.value()?)?,
            "min_len" | "max_len" => self.values.first()?.chars().count().into(),
            "max_items" => self.values.len().into(),
            "enum" if self.map.get(cause)[0].is_string() => extended(vec![self.value()?.into()])?,
            "enum" => extended(vec![serde_json::from_str(self.value()?).ok()?])?,
            "path_within" => extended(vec![self.value()?.into()])?,
            "path_excludes" if !self.value()?.contains(['*', '?', '[', '{']) => {
                extended(vec![format!("!{}", self.value()?).into()])?
            }
            "domain_allowlist" | "url_allowlist" => extended(self.new_hosts(cause)?)?,
            _ => return None,
        };
        let cost = Advice::new("Every call then has the wider rule.", "之後任何呼叫都適用這個較寬的範圍。");
        if parent == "/output_rails" {
            return Some(self.setting(
                cause,
                value,
                &Advice::new("Any text may then link there.", "之後任何文字都可以連到該處。"),
            ));
        }
        Some(self.set_in(parent, &key, Some(value), &cost))
    }

    /// A change under which the rule no longer applies there.
    fn turn_off(&self, cause: &str) -> Option<Proposal> {
        let (parent, key) = split(cause);
        let written = self.map.get(cause);
        // Taking a scan off an argument ends all that it looks for.
        let rule = if key.ends_with("_scan") { &key } else { &self.finding.rule };
        let cost = Advice::new(
            format!("`{rule}` then stops nothing there, not even an attack."),
            format!("之後 `{rule}` 在該處不會攔下任何內容，連攻擊也不例外。"),
        );
        Some(match (cause.split('/').count() - 1, key.as_str()) {
            (1, "own_files" | "hidden_calls") => self.setting(cause, "allow".into(), &cost),
            (1, "reply_links") => self.setting(cause, "flag".into(), &cost),
            (2, "url_allowlist") if self.finding.is_of_reply() => {
                self.setting("/reply_links", "flag".into(), &cost)
            }
            (2, "pii") => {
                let default = json!(["tw_id", "card", "us_ssn", "secret"]);
                let mut kinds = written.as_array().or(default.as_array())?.clone();
                kinds.retain(|kind| kind != rule);
                self.setting(cause, kinds.into(), &cost)
            }
            _ if !cause.starts_with("/tools/") || self.finding.is_about_presence() => return None,
            (2, _) if ["policy", "limits"].iter().all(|key| written[key].is_null()) => {
                self.remove(cause, &cost)
            }
            (2, _) => self.remove(&below(cause, "action"), &cost),
            (3, "unlisted_arguments") => self.set(cause, "allow".into(), &cost),
            (4, "require_l3" | "require_human") => self.set(cause, false.into(), &cost),
            (5, "shell") => return None,
            (5, _) => self.set_in(parent, &key, None, &cost),
            (6, "otherwise") => self.set(cause, "allow".into(), &cost),
            (7, _) => self.remove(cause, &cost),
            _ => return None,
        })
    }

    /// For the findings that are allowed by a new entry.
    fn without_cause(&self) -> Option<Proposal> {
        let scope = Scope::new(&self.finding.at.tool, "$").filter(|scope| scope.tool.is_some())?;
        let (lines, advice) = match self.finding.rule.as_str() {
            "unknown_tools" => (
                scope.entry("", self.is_policy_a_list)?.trim_end().to_owned() + "\n",
                Advice::new(
                    "To allow it, add this. The tool is then known, and has no rules.",
                    "若要放行，請加入以下內容。之後這個工具就是已知的，而且沒有規則。",
                ),
            ),
            "placeholder" => (
                scope.exemptions(&[lines::rules(std::slice::from_ref(&self.finding.rule))]),
                Advice::to_add(
                    self.is_policy_a_list,
                    &Advice::new("That tool may then store the placeholder.", "之後該工具可以寫入遮蔽標記。"),
                ),
            ),
            _ => return None,
        };
        Some(Proposal { edit: Edit::Add(lines.clone()), remedy: Remedy::new(advice, lines) })
    }

    /// The hosts of the addresses or the links in the field, less those that the list at `cause` has.
    fn new_hosts(&self, cause: &str) -> Option<Vec<Value>> {
        let marker = if self.finding.rule == "domain_allowlist" { "@" } else { "//" };
        let mut hosts = Vec::new();
        for after in self.values.iter().flat_map(|value| value.split(marker).skip(1)) {
            let host = after
                .split(|letter: char| !letter.is_ascii_alphanumeric() && !".-".contains(letter))
                .next()?;
            let host = Value::from(host.trim_end_matches('.').to_ascii_lowercase());
            if host != "" && !hosts.contains(&host) && !self.map.get(cause).as_array()?.contains(&host) {
                hosts.push(host);
            }
            if hosts.len() > 5 {
                return None;
            }
        }
        (!hosts.is_empty()).then_some(hosts)
    }

    fn raise_limit(&self, limit: &str) -> Option<Proposal> {
        let (written, percent) = (self.map.get(limit), f64::from(self.percent?));
        // The percentage is rounded, so a sum gets one more.
        let (key, percent) =
            if written["count"].is_null() { ("max", percent + 1.0) } else { ("count", percent) };
        let old = written[key].as_f64().or_else(|| written[key].as_str()?.parse().ok())?;
        let new = (old * percent / 100.0).ceil().max(old.floor() + 1.0) as u64;
        let cost = Advice::new(
            "The limit is then that much higher for everyone.",
            "之後所有人的限額都會提高到這個數字。",
        );
        Some(self.set(&below(limit, key), new.into(), &cost))
    }

    fn add_to_list(&self, list: &str) -> Option<Proposal> {
        let value = self.value().filter(|value| !value.contains('"') && !value.trim().is_empty())?;
        let inline = below("/lists", list);
        let (edit, lines, place) = if let Some(entries) = self.map.get(&inline).as_array() {
            let entries = [entries.as_slice(), &[value.into()]].concat();
            (
                Edit::Set(inline, entries.into()),
                format!("- {}\n", lines::flow(&value.into())),
                format!("lists.{list}"),
            )
        } else {
            let is_bare = value.chars().all(|letter| letter.is_alphanumeric() || "-_@.".contains(letter));
            let line = if is_bare { format!("{value}\n") } else { format!("\"{value}\"\n") };
            (Edit::ListLine(list.to_owned(), line.clone()), line, format!("lists/{list}.txt"))
        };
        let advice = Advice::new(
            format!("To allow it, add this to `{place}`. Every rule that uses the list then takes it."),
            format!("若要放行，請把以下內容加入 `{place}`。之後所有使用該清單的規則都會接受它。"),
        );
        Some(Proposal { edit, remedy: Remedy::new(advice, lines) })
    }

    fn list_argument(&self, entry: &str) -> Option<Proposal> {
        let path = any_index(&self.finding.at.path);
        let name = Scope::new(&self.finding.at.tool, &path)?
            .path
            .filter(|_| !path.replace("[*]", "").contains('*'))?;
        let line = self.map.line_of(entry)?;
        let advice = Advice::new(
            format!(
                "To allow it, add this under `policy` in the entry at line {line}. The argument may then hold anything."
            ),
            format!("若要放行，請把以下內容加到第 {line} 行條目的 `policy` 之下。之後這個引數可以是任何值。"),
        );
        let edit = Edit::Set(below(&below(entry, "policy"), path), json!({"optional": true}));
        Some(Proposal { edit, remedy: Remedy::new(advice, format!("{name}: {{optional: true}}\n")) })
    }

    /// Changes or removes one member of an argument's rules or of a requirement, and shows the whole of that.
    fn set_in(&self, pointer: &str, key: &str, value: Option<Value>, cost: &Advice) -> Proposal {
        let mut members = self.map.get(pointer).as_object().cloned().unwrap_or_default();
        match value {
            Some(value) => members.insert(key.to_owned(), value),
            None => members.shift_remove(key),
        };
        let whole = match (members.is_empty(), split(pointer).1.starts_with("require_")) {
            (false, _) => members.into(),
            (true, true) => false.into(),
            (true, false) => json!({"optional": true}),
        };
        self.set(pointer, whole, cost)
    }

    fn set(&self, pointer: &str, value: Value, cost: &Advice) -> Proposal {
        let (key, line) = (split(pointer).1, self.map.line_of(pointer).unwrap_or_default());
        let advice = Advice::new(
            format!("To allow it, put this in place of `{key}` at line {line}. {}", cost.en),
            format!("若要放行，請把第 {line} 行的 `{key}` 換成以下內容。{}", cost.zh),
        );
        let lines = format!("{}: {}\n", lines::flow(&key.into()), lines::flow(&value));
        Proposal { edit: Edit::Set(pointer.to_owned(), value), remedy: Remedy::new(advice, lines) }
    }

    fn remove(&self, pointer: &str, cost: &Advice) -> Proposal {
        let line = self.map.line_of(pointer).unwrap_or_default();
        let advice = Advice::new(
            format!("To allow it, remove the item that starts at line {line}. {}", cost.en),
            format!("若要放行，請刪除從第 {line} 行開始的項目。{}", cost.zh),
        );
        Proposal { edit: Edit::Remove(pointer.to_owned()), remedy: Remedy::new(advice, String::new()) }
    }

    /// For a key outside the entries, which the policy may not have yet.
    fn setting(&self, pointer: &str, value: Value, cost: &Advice) -> Proposal {
        if !self.map.get(pointer).is_null() {
            return self.set(pointer, value, cost);
        }
        let lines = format!("{}: {}\n", pointer[1..].replace('/', ":\n  "), lines::flow(&value));
        let advice = Advice::to_add(self.is_policy_a_list, cost);
        Proposal { edit: Edit::Set(pointer.to_owned(), value), remedy: Remedy::new(advice, lines) }
    }
}

/// A number as a policy takes it. It stays text where a JSON number would change its digits.
fn number(text: &str) -> Option<Value> {
    let digits = text.replace(',', "");
    let parsed: serde_json::Number = digits.parse().ok()?;
    Some(if parsed.to_string() == digits { parsed.into() } else { digits.into() })
}
