//! What every back end does alike.

use super::*;
use crate::backend::{Capacity, weight};

on_each_back_end!(
    entries_come_back_verbatim_and_in_order,
    keys_are_separate,
    a_conditional_append_needs_the_exact_length,
    the_oldest_entries_are_dropped_and_counted,
    the_largest_requests_fit,
    a_log_expires_and_starts_again,
    an_append_lengthens_a_life_and_never_shortens_it,
    too_many_logs_evict_the_soonest_to_expire,
    too_many_bytes_evict_the_soonest_to_expire,
    an_expired_log_gives_its_room_back,
    racing_threads_have_one_winner_for_each_length,
);

fn entries_come_back_verbatim_and_in_order(place: &Place) {
    let entries = r#"{"b": 9007199254740993.10,  "a":[ ]},"租金 \u0000 \ud800 ,",null,1e999"#;
    let body = format!(r#"{{"key": "k", "entries": [{entries}], "max_bytes": 999, "ttl_ms": {HOUR_MS}}}"#);
    assert_eq!(place.open().answer(APPEND_PATH, &body).unwrap(), r#"{"appended":true}"#);
    append(&place.open(), "k", json!(["last"]));
    let answer = place.open().answer(READ_PATH, r#"{"key": "k"}"#).unwrap();
    assert_eq!(answer, format!(r#"{{"dropped":0,"entries":[{entries},"last"]}}"#));
}

fn keys_are_separate(place: &Place) {
    let (store, longest) = (place.open(), "k".repeat(128));
    let keys = [
        "k",
        "K",
        "k ",
        "k\0a",
        "k\0b",
        "1",
        "01",
        "*",
        "total",
        "' OR 1 --",
        "a\r\nb",
        "{a}",
        "}{",
        &longest,
    ];
    for key in keys {
        assert!(!exists(&store, key));
        append(&store, key, json!([key]));
    }
    for key in keys {
        assert_eq!(read(&store, key), log(0, json!([key])));
    }
}

fn a_conditional_append_needs_the_exact_length(place: &Place) {
    let store = place.open();
    let append_at = |length: u64| append_with(&store, "k", json!(["a", "b"]), json!({"if_length": length}));
    assert_eq!([1, 0, 0, 1, 3, u64::MAX, 2].map(append_at), [false, true, false, false, false, false, true]);
    assert_eq!(read(&store, "k"), log(0, json!(["a", "b", "a", "b"])));
}

fn the_oldest_entries_are_dropped_and_counted(place: &Place) {
    let store = place.open();
    // A digit and its comma are two bytes.
    assert!(append_with(&store, "k", json!([1, 2, 3]), json!({"max_bytes": 6})));
    assert_eq!(read(&store, "k"), log(0, json!([1, 2, 3])));
    assert!(append_with(&store, "k", json!([4]), json!({"max_bytes": 5})));
    assert_eq!(read(&store, "k"), log(2, json!([3, 4])));
    assert!(!append_with(&store, "k", json!([5]), json!({"if_length": 2, "max_bytes": 0})));
    assert_eq!(read(&store, "k"), log(2, json!([3, 4])));
    assert!(append_with(&store, "k", json!([5, "too long"]), json!({"if_length": 4, "max_bytes": 5})));
    assert_eq!(read(&store, "k"), log(5, json!(["too long"])));
    append(&store, "k", json!([6]));
    assert!(append_with(&store, "k", json!([]), json!({"max_bytes": 0})));
    assert_eq!(read(&store, "k"), log(6, json!([6])));
}

fn the_largest_requests_fit(place: &Place) {
    let store = place.open();
    let large = "x".repeat(16 << 20);
    append(&store, "large", json!([0, large]));
    assert!(read(&store, "large") == log(1, json!([large])));
    assert!(append_with(&store, "many", (100_000..200_000).collect(), json!({"max_bytes": 7 * 90_000})));
    assert!(read(&store, "many") == log(10_000, (110_000..200_000).collect()));
    assert!(append_with(&store, "long", json!([1]), json!({"ttl_ms": 3650 * 24 * HOUR_MS})));
    assert!(exists(&store, "long"));
}

fn a_log_expires_and_starts_again(place: &Place) {
    let store = place.open();
    assert!(append_with(&store, "k", json!([1, 2]), json!({"ttl_ms": 50, "max_bytes": 0})));
    wait_until("the log to expire", || {
        assert!(!append_with(&store, "k", json!([0]), json!({"if_length": 9})));
        !exists(&store, "k")
    });
    assert!(!append_with(&store, "k", json!([3]), json!({"if_length": 2})));
    assert!(append_with(&store, "k", json!([3]), json!({"if_length": 0})));
    assert_eq!(read(&store, "k"), log(0, json!([3])));
}

fn an_append_lengthens_a_life_and_never_shortens_it(place: &Place) {
    let store = place.open();
    for (key, ttl_ms) in
        [("renewed", 2000), ("renewed", HOUR_MS), ("kept", HOUR_MS), ("kept", 1), ("left", 2000)]
    {
        assert!(append_with(&store, key, json!([1]), json!({"ttl_ms": ttl_ms})));
    }
    wait_until("the log that was left to expire", || !exists(&store, "left"));
    assert_eq!(read(&store, "renewed"), log(0, json!([1, 1])));
    assert_eq!(read(&store, "kept"), log(0, json!([1, 1])));
}

fn append_for_hours(store: &Store, key: &str, hours: u64, entry: &str) {
    assert!(append_with(store, key, json!([entry]), json!({"ttl_ms": hours * HOUR_MS})));
}

fn existing(store: &Store) -> String {
    "abcdef".chars().filter(|key| exists(store, &key.to_string())).collect()
}

fn too_many_logs_evict_the_soonest_to_expire(place: &Place) {
    let store = Store { capacity: Capacity { logs: 3, bytes: 1 << 20 }, ..place.open() };
    for (key, hours) in [("a", 2), ("b", 3), ("c", 4), ("a", 5)] {
        append_for_hours(&store, key, hours, "");
    }
    assert_eq!(existing(&store), "abc");
    // The newcomer is the soonest to expire, but its caller has been told that it is kept.
    append_for_hours(&store, "d", 1, "");
    assert_eq!(existing(&store), "acd");
    append_for_hours(&store, "e", 9, "");
    assert_eq!(existing(&store), "ace");
}

fn too_many_bytes_evict_the_soonest_to_expire(place: &Place) {
    let (entry, size) = ("x".repeat(9997), 10_000);
    let store = Store { capacity: Capacity { logs: 99, bytes: 4 * weight(1, size) }, ..place.open() };
    for (key, hours) in [("a", 4), ("b", 1), ("c", 3), ("d", 2)] {
        append_for_hours(&store, key, hours, &entry);
    }
    // What is dropped from a log no longer counts.
    for _ in 0..5 {
        assert!(append_with(&store, "a", json!([entry]), json!({"max_bytes": size})));
    }
    assert_eq!(existing(&store), "abcd");
    append_for_hours(&store, "e", 5, &entry.repeat(2));
    assert_eq!(existing(&store), "ace");
}

fn an_expired_log_gives_its_room_back(place: &Place) {
    let store = Store { capacity: Capacity { logs: 2, bytes: 2 * weight(1, 3) }, ..place.open() };
    append_for_hours(&store, "a", 1, "");
    for key in ["b", "b", "c"] {
        assert!(append_with(&store, key, json!([""]), json!({"ttl_ms": 1})));
        wait_until("the log to expire", || !exists(&store, key));
    }
    append_for_hours(&store, "d", 2, "");
    assert_eq!(existing(&store), "ad");
}

fn racing_threads_have_one_winner_for_each_length(place: &Place) {
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let store = place.open();
                thread::scope(|scope| {
                    scope.spawn(|| count_up(&store, 20));
                    count_up(&store, 20);
                });
            });
        }
    });
    assert_counted_to(&place.open(), 120);
}
