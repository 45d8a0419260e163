//! How `Services` answers the guest's calls to the store.

use toolrail::{Answer, Guard, Need, Policy, Services, Store};

const APPEND: &str = r#"{"key": "k", "entries": [1], "max_bytes": 64, "ttl_ms": 3600000}"#;
const READ: &str = r#"{"key": "k"}"#;

fn services() -> Services {
    Services::new(&Guard::new(&Policy::default()).unwrap()).unwrap()
}

fn ask(services: &Services, route: &str, body: &str) -> (Option<u16>, String) {
    let need = Need {
        id: 7,
        service: "store".to_owned(),
        path: format!("/v1/store/{route}"),
        body: body.to_owned(),
        delay_ms: 0,
        max_answer_bytes: 1 << 20,
        timeout_ms: 30_000,
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let Answer { id, status, body, .. } = runtime.block_on(services.answer(&[need])).remove(0);
    assert_eq!(id, 7);
    (status, body)
}

#[test]
fn there_is_a_store_with_no_set_up() {
    let (first, second) = (services(), services());
    assert_eq!(first.names(), ["store"]);
    assert_eq!(ask(&first, "append", APPEND), (Some(200), r#"{"appended":true}"#.to_owned()));
    assert_eq!(ask(&first.clone(), "read", READ).1, r#"{"dropped":0,"entries":[1]}"#);
    assert_eq!(ask(&second, "read", READ).1, r#"{"dropped":0,"entries":[]}"#);
}

fn assert_outlasts_its_services(store: Store) {
    ask(&services().with_store(store.clone()), "append", APPEND);
    assert_eq!(ask(&services().with_store(store), "read", READ).1, r#"{"dropped":0,"entries":[1]}"#);
}

#[test]
fn a_store_in_memory_outlasts_its_services() {
    assert_outlasts_its_services(Store::memory());
}

#[test]
#[cfg(feature = "sqlite")]
fn a_store_in_a_file_outlasts_its_services() {
    let folder = tempfile::TempDir::new().unwrap();
    assert_outlasts_its_services(Store::open(folder.path().join("store.db").to_str().unwrap()).unwrap());
}

#[test]
fn a_bad_request_is_answered_as_it_is_over_http() {
    let refusal = r#"{"error":"`key` must be 1 to 128 ASCII characters"}"#;
    assert_eq!(ask(&services(), "read", r#"{"key": ""}"#), (Some(400), refusal.to_owned()));
}
