//! What the counters of every back end do alike.

use super::*;
use crate::{RELEASE_PATH, RESERVE_PATH};

on_each_back_end!(
    a_window_slides,
    a_request_is_taken_whole_or_not_at_all,
    large_amounts_are_exact,
    a_hold_counts_until_it_is_used_released_or_lapses,
    a_clock_that_is_behind_frees_nothing,
    racers_never_pass_the_maximum,
    a_read_only_store_writes_nothing,
);

fn counter(key: &str, amount: u128, max: u128) -> Value {
    json!({"key": key, "window_ms": HOUR_MS, "amount": amount.to_string(), "max": max.to_string()})
}

fn send(store: &Store, mut body: Value, counters: &[Value]) -> Value {
    body["counters"] = counters.into();
    serde_json::from_str(&store.answer(RESERVE_PATH, &body.to_string()).unwrap()).unwrap()
}

/// Whether the amount was reserved on a counter with a maximum of 100, and what had been used.
fn reserve(store: &Store, body: Value, amount: u128) -> (bool, u128) {
    let answer = send(store, body, &[counter("k", amount, 100)]);
    (answer["reserved"] == true, answer["used"][0].as_str().unwrap().parse().unwrap())
}

fn at(minute: u64) -> Value {
    json!({"time_ms": 1_800_000_000_000 + minute * 60_000})
}

fn a_window_slides(place: &Place) {
    let store = place.open();
    assert_eq!(reserve(&store, at(0), 30), (true, 0));
    assert_eq!(reserve(&store, at(0), 30), (true, 30));
    assert_eq!(reserve(&store, at(30), 40), (true, 60));
    assert_eq!(reserve(&store, at(59), 1), (false, 100));
    assert_eq!(reserve(&place.open(), at(60), 61), (false, 40));
    assert_eq!(reserve(&store, at(60), 60), (true, 40));
    assert_eq!(reserve(&store, at(1000), 100), (true, 0));
    assert_eq!(reserve(&store, at(1001), 1), (false, 100));
}

fn a_request_is_taken_whole_or_not_at_all(place: &Place) {
    let store = place.open();
    let answer = send(&store, json!({}), &[counter("k", 10, 100), counter("other", 2, 1)]);
    assert_eq!(answer, json!({"reserved": false, "used": ["0", "0"]}));
    assert_eq!(reserve(&store, json!({"is_trial": true}), 100), (true, 0));
    assert_eq!(reserve(&store, json!({}), 100), (true, 0));
}

fn large_amounts_are_exact(place: &Place) {
    let (store, amount) = (place.open(), 10_u128.pow(36) - 1);
    let add = |minute, amount| send(&store, at(minute), &[counter("k", amount, 2 * 10_u128.pow(36))]);
    for (minute, amount, reserved) in [(0, 2, true), (30, amount, true), (30, amount, true), (30, 1, false)] {
        assert_eq!(add(minute, amount)["reserved"], reserved);
    }
    assert_eq!(add(60, 2), json!({"reserved": true, "used": [(2 * amount).to_string()]}));
}

fn a_hold_counts_until_it_is_used_released_or_lapses(place: &Place) {
    let store = place.open();
    let hold = |amount, hold_ms| {
        send(&store, json!({"hold_ms": hold_ms}), &[counter("k", amount, 100)])["hold"].take()
    };
    let (used, released) = (hold(60, HOUR_MS), hold(30, HOUR_MS));
    assert_eq!(reserve(&store, json!({}), 11), (false, 90));
    assert_eq!(reserve(&store, json!({"hold": used, "hold_ms": HOUR_MS}), 60), (true, 30));
    store.answer(RELEASE_PATH, &json!({"keys": ["k"], "hold": released}).to_string()).unwrap();
    // A use that a person approved has no maximum, and mustn't cost an earlier hold its place.
    send(&store, json!({}), &[json!({"key": "k", "window_ms": HOUR_MS, "amount": "50"})]);
    assert_eq!(reserve(&store, json!({"hold": used}), 60), (true, 50));
    assert_eq!(reserve(&store, json!({"hold": used}), 60), (false, 110));

    let brief = send(&store, json!({"hold_ms": 1}), &[counter("brief", 1, 1)])["hold"].take();
    wait_until("the hold to lapse", || {
        send(&store, json!({}), &[counter("brief", 1, 1)])["reserved"] == true
    });
    assert_eq!(send(&store, json!({"hold": brief}), &[counter("brief", 1, 1)])["reserved"], false);
}

fn a_clock_that_is_behind_frees_nothing(place: &Place) {
    let store = place.open();
    assert_eq!(reserve(&store, at(30), 50), (true, 0));
    assert_eq!(reserve(&store, at(0), 50), (true, 50));
    assert_eq!(reserve(&store, at(89), 1), (false, 100));
}

fn racers_never_pass_the_maximum(place: &Place) {
    let race = || {
        let store = place.open();
        (0..20).filter(|_| reserve(&store, json!({}), 3).0).count()
    };
    let winners: usize = thread::scope(|scope| {
        let racers: Vec<_> = (0..8).map(|_| scope.spawn(race)).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).sum()
    });
    assert_eq!(winners, 33);
}

fn a_read_only_store_writes_nothing(place: &Place) {
    let (store, reader) = (place.open(), place.open().read_only());
    reserve(&store, json!({}), 40);
    assert_eq!([reserve(&reader, json!({}), 60), reserve(&store, json!({}), 60)], [(true, 40); 2]);
    append(&reader, "log", json!([1]));
    assert!(!exists(&store, "log"));
}
