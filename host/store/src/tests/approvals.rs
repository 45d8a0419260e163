//! What every back end does with approval requests.

use super::*;
use crate::{Inserted, NewRequest, Record, Stage};

on_each_back_end!(requests_are_found_swapped_listed_and_deleted);

fn record(id: &str, stage: Stage, time_ms: i64, keys: &[&str]) -> Record {
    let keys = keys.iter().map(|&key| key.to_owned()).collect();
    Record { id: id.to_owned(), state: format!("{id} {stage:?}"), stage, time_ms, keys }
}

fn requests_are_found_swapped_listed_and_deleted(place: &Place) {
    let store = crate::approvals(&place.open());
    let insert = |record: &Record, replaces| {
        let new = NewRequest { record: record.clone(), summary: "short".into(), call: "租金 \0".into() };
        store.insert(&new, replaces, 3).unwrap()
    };
    let holders = || store.find(&["k", "l", "m"].map(String::from)).unwrap().into_iter().flatten();
    let list = |stage, until_ms| store.list(stage, until_ms, 9).unwrap().into_iter().map(|it| it.state);

    let a = record("a", Stage::Pending, 1, &["k", "l"]);
    let b = record("b", Stage::Pending, 2, &["k"]);
    assert_eq!([insert(&a, None), insert(&b, None)], [Inserted::Yes, Inserted::Overtaken]);
    assert_eq!(insert(&b, Some("a")), Inserted::Yes);
    assert_eq!(insert(&record("c", Stage::Pending, 3, &[]), None), Inserted::Yes);
    assert_eq!(insert(&record("d", Stage::Pending, 4, &[]), None), Inserted::Full);
    assert!(holders().eq(["b", "a"]));
    assert!(list(Stage::Pending, 2).eq(["b Pending", "a Pending"]));

    let end_a = (a, record("a", Stage::Ended, 5, &[]));
    let decide_b = (b, record("b", Stage::Decided, 5, &["k", "m"]));
    assert!(store.swap(std::slice::from_ref(&end_a)).unwrap());
    assert!(!store.swap(&[decide_b.clone(), end_a]).unwrap());
    assert_eq!(store.changes(0).unwrap(), (1, vec!["a".to_owned()]));
    assert!(store.swap(&[decide_b]).unwrap());
    assert_eq!(store.changes(1).unwrap(), (2, vec!["b".to_owned()]));
    assert!(holders().eq(["b", "b"]));

    assert_eq!([4, i64::MAX].map(|until_ms| store.delete_ended(until_ms, 9).unwrap()), [0, 1]);
    assert_eq!(
        [store.state("a"), store.summary("a"), store.call("a")].map(Result::unwrap),
        [None, None, None]
    );
    assert_eq!(store.call("b").unwrap().unwrap(), "租金 \0");
    assert!(list(Stage::Decided, i64::MAX).eq(["b Decided"]));
    place.open().check().unwrap();
}
