//! Which node of a cluster gets the next command. All keys are in one slot, so one node has them all.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use redis::{ConnectionAddr, RedisError, Value};

/// A cluster's nodes are replaced over time.
const LIST_LASTS: Duration = Duration::from_secs(60);

pub(super) struct Nodes {
    /// The user's address is never forgotten, since its name may lead to a new node.
    given: ConnectionAddr,
    /// The slot's owner, as far as is known.
    current: ConnectionAddr,
    /// Whom to ask when `current` fails, in turn.
    known: VecDeque<ConnectionAddr>,
    listed: Option<Instant>,
}

impl Nodes {
    pub fn new(given: ConnectionAddr) -> Self {
        Self { current: given.clone(), known: [given.clone()].into(), given, listed: None }
    }

    pub fn current(&self) -> ConnectionAddr {
        self.current.clone()
    }

    pub fn move_to(&mut self, owner: ConnectionAddr) {
        if !self.known.contains(&owner) {
            self.known.push_back(owner.clone());
            self.listed = None;
        }
        self.current = owner;
    }

    /// Turns to another node, which will name the owner. Another thread may have done so already.
    pub fn leave(&mut self, failed: &ConnectionAddr) {
        if self.current == *failed
            && let Some(index) = self.known.iter().position(|node| node != failed)
            && let Some(next) = self.known.remove(index)
        {
            self.known.push_back(next.clone());
            self.current = next;
        }
    }

    pub fn needs_list(&self) -> bool {
        self.listed.is_none_or(|listed| listed.elapsed() > LIST_LASTS)
    }

    /// Takes in what `asked` answered to `CLUSTER SLOTS`. If it refused, the nodes met so far stay.
    pub fn set_list(&mut self, asked: &ConnectionAddr, answer: &Value) {
        self.listed = Some(Instant::now());
        let Some(ranges) = answer.as_sequence() else { return };
        self.known = [self.given.clone()].into();
        // A range is its first slot, its last slot, and then its nodes.
        let entries = ranges.iter().filter_map(Value::as_sequence).flat_map(|range| range.iter().skip(2));
        for node in entries.filter_map(|entry| listed_node(asked, entry)) {
            if !self.known.contains(&node) {
                self.known.push_back(node);
            }
        }
    }
}

fn listed_node(asked: &ConnectionAddr, entry: &Value) -> Option<ConnectionAddr> {
    let [host, Value::Int(port), ..] = entry.as_sequence()? else { return None };
    let host: Option<String> = redis::from_redis_value_ref(host).ok()?;
    sibling(asked, &host.unwrap_or_default(), u16::try_from(*port).ok()?)
}

/// The node that a `MOVED` or an `ASK` from `asked` names.
pub(super) fn redirect_target(asked: &ConnectionAddr, error: &RedisError) -> Option<ConnectionAddr> {
    let (address, _slot) = error.redirect_node()?;
    let (host, port) = address.rsplit_once(':')?;
    sibling(asked, host.trim_matches(['[', ']']), port.parse().ok()?)
}

/// Another node, which is reached as `asked` is, so that a redirect never leads out of TLS.
fn sibling(asked: &ConnectionAddr, new_host: &str, new_port: u16) -> Option<ConnectionAddr> {
    let mut node = asked.clone();
    let (ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. }) = &mut node else {
        return None;
    };
    // A cluster that doesn't know how clients reach it leaves the host out, and means the same one.
    if !new_host.is_empty() {
        new_host.clone_into(host);
    }
    *port = new_port;
    Some(node)
}
