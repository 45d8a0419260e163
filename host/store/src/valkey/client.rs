//! Gets a command to the server that has its keys, and has it run at most once.
//!
//! The redis crate's cluster client sends a command again when its connection breaks, which could count
//! a limit twice. Here a command is tried again only if it was never sent, or the server said that it
//! did not run it.

use std::thread;
use std::time::{Duration, Instant};

use redis::{
    Cmd, Connection, ConnectionAddr, ConnectionInfo, ConnectionLike, RedisError, RedisResult, Value,
};

use super::nodes::{Nodes, redirect_target};
use super::pool::{Pool, set_timeout};
use crate::fork::Lock;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
/// No attempt starts later than this, because the guard stops waiting after five seconds.
const RETRY_FOR: Duration = Duration::from_secs(4);
const PAUSE: Duration = Duration::from_millis(50);
/// These are enough for a `MOVED` and then an `ASK`. More mean that the cluster needs time.
const RETRIES_WITHOUT_PAUSE: usize = 2;

pub(super) struct Client {
    pub is_cluster: bool,
    pool: Pool,
    nodes: Lock<Nodes>,
}

impl Client {
    pub fn new(settings: ConnectionInfo) -> Self {
        let nodes = Lock::new(Nodes::new(settings.addr().clone()));
        Self { is_cluster: false, pool: Pool::new(settings), nodes }
    }

    pub fn run(&self, command: &Cmd) -> RedisResult<Value> {
        let start = Instant::now();
        let (mut importer, mut cause, mut retries) = (None, None, 0);
        loop {
            let is_importer = importer.is_some();
            let node = importer.take().unwrap_or_else(|| self.nodes.with(|nodes| nodes.current()));
            let error = match self.connect(&node, is_importer) {
                Ok(connection) => match self.send(&node, connection, command) {
                    Err(error) if was_not_run(&error) => error,
                    result => return result,
                },
                Err(error) if self.is_cluster || error.is_timeout() || was_not_run(&error) => error,
                // A lone server that refuses connections has no other node to stand in for it.
                Err(error) => return Err(error),
            };

            match (error.code(), redirect_target(&node, &error)) {
                (Some("MOVED"), Some(owner)) => self.nodes.with(|nodes| nodes.move_to(owner)),
                // The slot is on its way to that node, and only this command goes there.
                (Some("ASK"), Some(target)) => importer = Some(target),
                (Some("TRYAGAIN"), _) => {}
                _ => self.nodes.with(|nodes| nodes.leave(&node)),
            }
            // Why the owner failed says more than another node's redirect to it.
            let error = cause.take().filter(|_| error.redirect_node().is_some()).unwrap_or(error);
            if start.elapsed() >= RETRY_FOR {
                return Err(error);
            }
            if retries >= RETRIES_WITHOUT_PAUSE {
                thread::sleep(PAUSE);
            }
            (cause, retries) = (Some(error), retries + 1);
        }
    }

    /// Does all that comes before the command, so that any failure here is safe to try again.
    fn connect(&self, node: &ConnectionAddr, is_importer: bool) -> RedisResult<Connection> {
        let mut connection = self.pool.take(node)?;
        if self.is_cluster && self.nodes.with(|nodes| nodes.needs_list()) {
            let answer = connection.req_command(redis::cmd("CLUSTER").arg("SLOTS"))?;
            self.nodes.with(|nodes| nodes.set_list(node, &answer));
        }
        if is_importer {
            redis::cmd("ASKING").exec(&mut connection)?;
        }
        set_timeout(&connection, ANSWER_TIMEOUT)?;
        Ok(connection)
    }

    fn send(&self, node: &ConnectionAddr, mut connection: Connection, command: &Cmd) -> RedisResult<Value> {
        let result = command.query(&mut connection);
        // After other errors the connection may be broken, or lead to a former primary whose name has moved on.
        if result.as_ref().err().is_none_or(|error| matches!(error.code(), Some("ASK" | "TRYAGAIN"))) {
            self.pool.put_back(node, connection);
        }
        result
    }
}

/// A server gives these answers before a command has changed anything, and they pass with time.
fn was_not_run(error: &RedisError) -> bool {
    matches!(
        error.code(),
        Some("MOVED" | "ASK" | "TRYAGAIN" | "CLUSTERDOWN" | "LOADING" | "MASTERDOWN" | "READONLY")
    )
}
