//! The store in Valkey or Redis, for several replicas.

mod approvals;
mod counters;
mod logs;

use std::process;
use std::time::{Duration, Instant};

use redis::io::tcp::TcpSettings;
use redis::{
    Client, Cmd, Connection, ConnectionLike, FromRedisValue, IntoConnectionInfo, RedisResult, ToRedisArgs,
};

use crate::Error;
use crate::backend::FORMAT;
use crate::fork::Lock;

const TIMEOUT: Duration = Duration::from_secs(5);
/// A connection that has been idle for this long is tested before it is used. A command that fails
/// can't be sent again, since the server may have run it.
const TRUSTED_FOR: Duration = Duration::from_secs(1);
const MAX_IDLE: usize = 16;
const FORMAT_KEY: &str = "toolrail:format";

pub(crate) struct Valkey {
    client: Client,
    idle: Lock<Vec<Idle>>,
}

struct Idle {
    connection: Connection,
    since: Instant,
    /// A forked child that used its parent's socket would read its parent's answers.
    process: u32,
}

fn client(url: &str) -> RedisResult<Client> {
    Client::open(url.into_connection_info()?.set_tcp_settings(TcpSettings::default().set_nodelay(true)))
}

fn script(source: &str, keys: &[impl ToRedisArgs]) -> Cmd {
    let mut command = redis::cmd("EVAL");
    command.arg(source).arg(keys.len()).arg(keys);
    command
}

impl Valkey {
    pub fn open(url: &str) -> Result<Self, Error> {
        let open = || {
            let store = Self { client: client(url).map_err(Error::backend)?, idle: Lock::default() };
            store.query::<bool>(redis::cmd("SETNX").arg(FORMAT_KEY).arg(FORMAT))?;
            match store.query(redis::cmd("GET").arg(FORMAT_KEY))? {
                FORMAT => Ok(store),
                format => Err(Error::UnknownFormat(format)),
            }
        };
        // The URL may hold a password.
        open().map_err(|cause| Error::Open { place: "in Valkey or Redis".to_owned(), cause: Box::new(cause) })
    }

    fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, Error> {
        let mut connection = self.connection().map_err(Error::backend)?;
        let result = command.query(&mut connection);
        self.idle.with(|idle| {
            if result.is_err() {
                // Whatever broke this connection has probably broken the others.
                idle.clear();
            } else if idle.len() < MAX_IDLE {
                idle.push(Idle { connection, since: Instant::now(), process: process::id() });
            }
        });
        result.map_err(Error::backend)
    }

    fn connection(&self) -> RedisResult<Connection> {
        if let Some(mut idle) = self.idle.with(Vec::pop)
            && idle.process == process::id()
            && (idle.since.elapsed() < TRUSTED_FOR || idle.connection.check_connection())
        {
            return Ok(idle.connection);
        }
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
    }
}
