//! One contract for all three back ends, and then what is particular to each.

macro_rules! on_each_back_end {
    ($($test:ident),* $(,)?) => {
        on_each_back_end!(@module memory $($test)*);
        on_each_back_end!(@module sqlite $($test)*);
        on_each_back_end!(@module valkey $($test)*);

        /// A cluster takes two seconds to start, so these tests take turns on one.
        #[test]
        fn valkey_cluster_over_tls() {
            let place = Place::cluster();
            $(
                println!("{}", stringify!($test));
                $test(&place);
                place.empty_cluster();
            )*
        }
    };
    (@module $place:ident $($test:ident)*) => {
        mod $place {
            $(#[test] fn $test() { super::$test(&super::Place::$place()) })*
        }
    };
}

mod approvals;
mod contract;
mod counters;
mod fork;
mod requests;
mod sqlite;
mod valkey;

use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{APPEND_PATH, READ_PATH, Store};

const HOUR_MS: u64 = 3_600_000;

/// Where an empty store is, for as long as this value lasts.
enum Place {
    Memory(Store),
    Sqlite(TempDir),
    Valkey(valkey::Server),
    Cluster(valkey::Cluster),
}

impl Place {
    fn memory() -> Self {
        Self::Memory(Store::memory())
    }

    fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    fn valkey() -> Self {
        Self::Valkey(valkey::Server::start())
    }

    fn cluster() -> Self {
        Self::Cluster(valkey::Cluster::start_with_tls())
    }

    fn empty_cluster(&self) {
        if let Self::Cluster(cluster) = self {
            cluster.owner().run::<()>(&["FLUSHALL"]);
        }
    }

    /// Each call gives another client of the same data.
    fn open(&self) -> Store {
        match self {
            Self::Memory(store) => store.clone(),
            Self::Sqlite(folder) => Store::open(folder.path().join("store.db").to_str().unwrap()).unwrap(),
            Self::Valkey(server) => server.open(),
            Self::Cluster(cluster) => cluster.bystander().open(),
        }
    }
}

fn read(store: &Store, key: &str) -> Value {
    serde_json::from_str(&store.answer(READ_PATH, &json!({"key": key}).to_string()).unwrap()).unwrap()
}

fn log(dropped: u64, entries: Value) -> Value {
    json!({"dropped": dropped, "entries": entries})
}

fn exists(store: &Store, key: &str) -> bool {
    read(store, key) != log(0, json!([]))
}

/// An append's body, with `changes` in place of the usual members.
fn append_body(key: &str, entries: Value, changes: Value) -> String {
    let mut body =
        json!({"key": key, "entries": entries, "if_length": null, "max_bytes": 16 << 20, "ttl_ms": HOUR_MS});
    body.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    body.to_string()
}

fn append_with(store: &Store, key: &str, entries: Value, changes: Value) -> bool {
    let answer = store.answer(APPEND_PATH, &append_body(key, entries, changes)).unwrap();
    serde_json::from_str::<Value>(&answer).unwrap()["appended"].as_bool().unwrap()
}

fn append(store: &Store, key: &str, entries: Value) {
    assert!(append_with(store, key, entries, json!({})));
}

/// Appends the log's length to it, `times` times. If two racers could both win, a number would repeat.
fn count_up(store: &Store, times: usize) {
    for _ in 0..times {
        loop {
            let length = read(store, "counter")["entries"].as_array().unwrap().len();
            if append_with(store, "counter", json!([length]), json!({"if_length": length})) {
                break;
            }
        }
    }
}

fn assert_counted_to(store: &Store, total: usize) {
    assert_eq!(read(store, "counter"), log(0, (0..total).collect()));
}

fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(30), "waited too long for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}
