//! A real Valkey on loopback, and what happens when it goes away.

mod cluster;
mod connections;
mod relay;
mod server;
mod slots;
mod tls;

pub use cluster::Cluster;
pub use server::Server;

use super::*;
use crate::RESERVE_PATH;

/// Adds 1 to a counter, and gives what it had used before.
fn count(store: &Store) -> Result<u64, crate::Error> {
    let body = json!({"counters": [{"key": "c", "window_ms": HOUR_MS, "amount": "1"}]});
    let answer: Value = serde_json::from_str(&store.answer(RESERVE_PATH, &body.to_string())?).unwrap();
    Ok(answer["used"][0].as_str().unwrap().parse().unwrap())
}

#[test]
fn a_lone_server_keeps_the_released_key_names() {
    let server = Server::start();
    let store = Store::open(&server.url().replace("redis://", "valkey://")).unwrap();
    append(&store, "k", json!([1]));
    count(&store).unwrap();
    let hold = json!({"counters": [{"key": "c", "window_ms": HOUR_MS, "amount": "1"}], "hold_ms": HOUR_MS});
    store.answer(RESERVE_PATH, &hold.to_string()).unwrap();
    let mut keys: Vec<String> = server.run(&["KEYS", "*"]);
    keys.sort();
    let names = "counter:c counter_holds:c format log:k log_weights logs_by_expiry";
    assert_eq!(keys, names.split(' ').map(|name| format!("toolrail:{name}")).collect::<Vec<_>>());
}

#[test]
fn the_sum_of_weights_is_corrected_when_the_list_of_logs_is_lost() {
    let server = Server::start();
    let store = server.open();
    append(&store, "old", json!([1]));
    server.run::<()>(&["DEL", "toolrail:logs_by_expiry"]);
    append(&store, "new", json!([1]));
    let weight = crate::backend::weight(1, 2);
    assert_eq!(server.run::<Vec<usize>>(&["HVALS", "toolrail:log_weights"]), [weight, weight]);
}

#[test]
fn a_server_that_is_down_fails_and_is_found_again() {
    let mut server = Server::start();
    server.run::<()>(&["CONFIG", "SET", "appendfsync", "always"]);
    let store = Store::open(&server.url()).unwrap();
    append(&store, "k", json!([1]));
    server.kill();
    for (path, body) in
        [(READ_PATH, r#"{"key": "k"}"#), (APPEND_PATH, &append_body("k", json!([0]), json!({})))]
    {
        assert_eq!(store.answer(path, body).unwrap_err().status(), 503);
    }
    server.restart();
    append(&store, "k", json!([2]));
    assert_eq!(read(&store, "k"), log(0, json!([1, 2])));
}

#[test]
fn a_server_that_is_out_of_memory_refuses_a_whole_append() {
    let server = Server::start();
    let store = Store::open(&server.url()).unwrap();
    append(&store, "k", json!([1]));
    server.run::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    assert_eq!(
        store.answer(APPEND_PATH, &append_body("k", json!([2]), json!({}))).unwrap_err().status(),
        503
    );
    assert_eq!(read(&store, "k"), log(0, json!([1])));
}

#[test]
fn nothing_of_an_expired_log_stays() {
    let server = Server::start();
    let store = Store::open(&server.url()).unwrap();
    assert!(append_with(&store, "old", json!([1]), json!({"ttl_ms": 1})));
    wait_until("the log to expire", || !exists(&store, "old"));
    append(&store, "new", json!([1]));
    assert_eq!(
        server.run::<Vec<String>>(&["ZRANGE", "toolrail:logs_by_expiry", "0", "-1"]),
        ["toolrail:log:new"]
    );
    assert!(!server.run::<bool>(&["HEXISTS", "toolrail:log_weights", "toolrail:log:old"]));
}

#[test]
fn a_refusal_to_open_names_its_cause_and_no_password() {
    let server = Server::start();
    let wrong =
        Store::open(&server.url().replace("the-password", "a-wrong-secret")).err().unwrap().to_string();
    assert!(wrong.contains("WRONGPASS") && !wrong.contains("a-wrong-secret"), "{wrong}");
    server.run::<()>(&["SET", "toolrail:format", "99"]);
    assert_eq!(
        Store::open(&server.url()).err().unwrap().to_string(),
        "can't open the store in Valkey or Redis: it has format 99, and this release reads format 2"
    );
}
