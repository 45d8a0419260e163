//! Requests that are refused before they reach a back end.

use super::*;
use crate::{MAX_BODY_BYTES, RESERVE_PATH};

#[test]
fn a_bad_request_is_refused_by_its_cause_and_changes_nothing() {
    let store = Store::memory();
    let changed = |changes| append_body("k", json!([1]), changes);
    let reserving = |counters: Value| json!({"counters": counters}).to_string();
    for (path, body, status, cause) in [
        ("/v1/store/delete", changed(json!({})), 404, "no route `/v1/store/delete`"),
        (
            RESERVE_PATH,
            reserving(json!([{"key": "k", "window_ms": 1, "amount": "-1"}])),
            400,
            "invalid digit",
        ),
        (
            RESERVE_PATH,
            reserving(json!([{"key": "k", "window_ms": 1, "amount": "1", "mx": "1"}])),
            400,
            "`mx`",
        ),
        (
            RESERVE_PATH,
            reserving(json!(vec![json!({"key": "k", "window_ms": 1, "amount": "1"}); 2])),
            400,
            "twice",
        ),
        (READ_PATH, "{".to_owned(), 400, "the body is not valid"),
        (READ_PATH, "{}".to_owned(), 400, "missing field `key`"),
        (READ_PATH, r#"{"key": ""}"#.to_owned(), 400, "`key` must be 1 to 128 ASCII characters"),
        (APPEND_PATH, changed(json!({"key": "k".repeat(129)})), 400, "`key` must be"),
        (APPEND_PATH, changed(json!({"key": "鍵"})), 400, "`key` must be"),
        (APPEND_PATH, changed(json!({"if_lenght": 5})), 400, "unknown field `if_lenght`"),
        (APPEND_PATH, changed(json!({"if_length": -1})), 400, "-1"),
        (APPEND_PATH, changed(json!({"max_bytes": (16 << 20) + 1})), 400, "`max_bytes` is over its limit"),
        (APPEND_PATH, changed(json!({"ttl_ms": u64::MAX})), 400, "`ttl_ms` is over its limit"),
        (APPEND_PATH, changed(json!({"entries": vec![0; 100_001]})), 400, "`entries` is over its limit"),
        (APPEND_PATH, changed(json!({})) + &" ".repeat(MAX_BODY_BYTES), 413, "larger than 17825792 bytes"),
    ] {
        let error = store.answer(path, &body).unwrap_err();
        assert!(error.status() == status && error.to_string().contains(cause), "{cause}: {error}");
    }
    assert!(!exists(&store, "k"));
}

#[test]
fn memory_has_an_address_and_nothing_has_none() {
    assert!(!Store::open("memory").unwrap().may_block(READ_PATH));
    assert!(matches!(Store::open(""), Err(crate::Error::NoAddress)));
}
