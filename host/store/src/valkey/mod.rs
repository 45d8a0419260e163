//! The store in Valkey or Redis, for several replicas.

mod approvals;
mod client;
mod counters;
mod logs;
mod nodes;
mod pool;

use redis::{Cmd, FromRedisValue, IntoConnectionInfo, ToRedisArgs};

use self::client::Client;
use crate::Error;
use crate::backend::FORMAT;

const PREFIX: &str = "toolrail:";
/// A script may touch only one slot of a cluster. The first braces in a key decide its slot, so these
/// put every key in the same one, whatever the rest of its name holds.
const CLUSTER_PREFIX: &str = "toolrail:{store}:";

const RAISE_FORMAT: &str = "local format = redis.call('GET', KEYS[1])
    if not format or format == '1' then redis.call('SET', KEYS[1], ARGV[1]) end
    return redis.call('GET', KEYS[1])";

pub(crate) struct Valkey {
    client: Client,
}

fn script(source: &str, keys: &[impl ToRedisArgs]) -> Cmd {
    let mut command = redis::cmd("EVAL");
    command.arg(source).arg(keys.len()).arg(keys);
    command
}

/// Sends a script whose keys are in two slots. `INFO` and `CLUSTER` may be forbidden, and a service that
/// hides its shards behind one address may call itself standalone, and still refuse such a script.
fn is_cluster(client: &Client) -> Result<bool, Error> {
    match client.run(&script("return 1", &["toolrail:format", "toolrail:requests"])) {
        Ok(_) => Ok(false),
        // A proxy may put a code of its own in front.
        Err(error) if error.to_string().to_uppercase().contains("CROSSSLOT") => Ok(true),
        Err(error) => Err(Error::backend(error)),
    }
}

impl Valkey {
    pub fn open(address: impl IntoConnectionInfo) -> Result<Self, Error> {
        let open = || {
            let mut client = Client::new(address.into_connection_info().map_err(Error::backend)?);
            client.is_cluster = is_cluster(&client)?;
            let store = Self { client };
            match store.query(script(RAISE_FORMAT, &[store.key("format")]).arg(FORMAT))? {
                FORMAT => Ok(store),
                format => Err(Error::UnknownFormat(format)),
            }
        };
        // The URL may hold a password.
        open().map_err(|cause| Error::Open { place: "in Valkey or Redis".to_owned(), cause: Box::new(cause) })
    }

    fn key(&self, name: &str) -> String {
        let prefix = if self.client.is_cluster { CLUSTER_PREFIX } else { PREFIX };
        format!("{prefix}{name}")
    }

    fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, Error> {
        let answer = self.client.run(command).map_err(Error::backend)?;
        redis::from_redis_value(answer).map_err(Error::backend)
    }
}
