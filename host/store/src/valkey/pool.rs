//! Connections to servers, each of which has just been seen to work.

use std::process;
use std::time::Duration;

use redis::io::tcp::TcpSettings;
use redis::{Client, Connection, ConnectionAddr, ConnectionInfo, RedisError, RedisResult};

use crate::fork::{Lock, without_fork};

/// A connection that a firewall has dropped never answers. The guard waits five seconds for the store,
/// and these two leave time to find that out, to connect again and to try another node.
const IDLE_CHECK_TIMEOUT: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_IDLE: usize = 16;

pub(super) struct Pool {
    /// Every node gets the same password and database.
    settings: ConnectionInfo,
    idle: Lock<Vec<Idle>>,
}

struct Idle {
    connection: Connection,
    node: ConnectionAddr,
    /// A forked child that used its parent's socket would read its parent's answers.
    process: u32,
}

impl Pool {
    pub fn new(settings: ConnectionInfo) -> Self {
        if is_tls(settings.addr()) {
            #[expect(
                deprecated,
                reason = "aws-lc, which adds post-quantum key exchange, takes minutes to build"
            )]
            // This fails only if the program has chosen a provider already.
            let _ = rustls::crypto::ring::default_provider().install_default();
        }
        // Each command of a connection's set-up would wait its own time-out for a server that hangs.
        let login = settings.redis_settings().clone().set_skip_set_lib_name();
        let tcp = TcpSettings::default().set_nodelay(true);
        Self { settings: settings.set_redis_settings(login).set_tcp_settings(tcp), idle: Lock::default() }
    }

    /// The connection is tested every time, however short its rest was. A command that is lost with
    /// its connection can't be sent again, since the server may have run it.
    pub fn take(&self, node: &ConnectionAddr) -> RedisResult<Connection> {
        if let Some(mut connection) = self.take_idle(node) {
            if ping(&mut connection, IDLE_CHECK_TIMEOUT).is_ok() {
                return Ok(connection);
            }
            // Whatever broke this connection has probably broken the others.
            self.idle.with(Vec::clear);
        }
        let client = Client::open(self.settings.clone().set_addr(node.clone()))?;
        let connect = || client.get_connection_with_timeout(CONNECT_TIMEOUT);
        // The redis crate keeps the system's roots behind a mutex, which a child must not inherit locked.
        let mut connection = if is_tls(node) { without_fork(connect)? } else { connect()? };
        // Without a password, nothing has been sent yet, and the TLS handshake is still to come.
        ping(&mut connection, CONNECT_TIMEOUT)?;
        Ok(connection)
    }

    pub fn put_back(&self, node: &ConnectionAddr, connection: Connection) {
        self.idle.with(|idle| {
            // The oldest goes, so that connections to a former owner don't fill the pool.
            if idle.len() >= MAX_IDLE {
                idle.remove(0);
            }
            idle.push(Idle { connection, node: node.clone(), process: process::id() });
        });
    }

    fn take_idle(&self, node: &ConnectionAddr) -> Option<Connection> {
        let process = process::id();
        self.idle.with(|idle| {
            idle.retain(|idle| idle.process == process);
            let newest = idle.iter().rposition(|idle| idle.node == *node)?;
            Some(idle.remove(newest).connection)
        })
    }
}

fn is_tls(node: &ConnectionAddr) -> bool {
    matches!(node, ConnectionAddr::TcpTls { .. })
}

pub(super) fn set_timeout(connection: &Connection, timeout: Duration) -> RedisResult<()> {
    connection.set_read_timeout(Some(timeout))?;
    connection.set_write_timeout(Some(timeout))
}

fn ping(connection: &mut Connection, timeout: Duration) -> RedisResult<()> {
    set_timeout(connection, timeout)?;
    match redis::cmd("PING").exec(connection) {
        // A server that forbids `PING` has answered all the same.
        Err(error) if is_forbidden(&error) => Ok(()),
        result => result,
    }
}

fn is_forbidden(error: &RedisError) -> bool {
    error.code() == Some("NOPERM") || error.detail().is_some_and(|text| text.starts_with("unknown command"))
}
