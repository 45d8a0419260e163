//! The view must cut any valid text where serde does, wherever its blocks of bytes begin.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use toolrail_json::{Kind, parse};

fn text() -> impl Strategy<Value = String> {
    let pieces =
        ["\\", "\\\\", "\"", "[", "]", "{", "}", ",", ":", "\n", "a", "plain words", "é", "漢", "\u{1}"];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..24).prop_map(|pieces| pieces.concat())
}

fn value() -> impl Strategy<Value = Value> {
    prop_oneof![text().prop_map(Value::from), any::<i8>().prop_map(Value::from)].prop_recursive(
        5,
        40,
        5,
        |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec((text(), inner.clone()), 0..5).prop_map(Value::from_iter),
                inner.prop_map(|value| value.to_string().into()),
            ]
        },
    )
}

fn rebuilt(view: toolrail_json::Value<'_>) -> Value {
    match view.kind() {
        Kind::String => view.text().into(),
        Kind::Array => view.items().map(rebuilt).collect(),
        Kind::Object => view.members().map(|(key, value)| (key.text(), rebuilt(value))).collect(),
        _ => view.raw().parse::<i8>().ok().into(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn reads_what_serde_wrote(value in value()) {
        for written in [format!("{value}"), format!("{value:#}")] {
            prop_assert_eq!(parse(&written).map(rebuilt), Ok(value.clone()));
        }
    }
}
