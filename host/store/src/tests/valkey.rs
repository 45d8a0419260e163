//! A real Valkey on loopback, and what happens when it goes away.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::*;

pub struct Server {
    process: Child,
    port: u16,
    folder: TempDir,
}

/// `None` if the server exits before it is ready.
fn launch(port: u16, folder: &TempDir) -> Option<Child> {
    let mut process = Command::new("valkey-server")
        .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--requirepass", "the-password"])
        .args(["--save", "", "--appendonly", "yes", "--dir"])
        .arg(folder.path())
        .stdout(Stdio::piped())
        .spawn()
        .expect("valkey-server must be on PATH; `make setup` installs it");
    let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines();
    if lines.any(|line| line.unwrap().contains("Ready to accept connections")) {
        return Some(process);
    }
    process.wait().unwrap();
    None
}

impl Server {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        // Another test may take the port first, or its forked child may still hold the probe.
        for _ in 0..10 {
            let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            if let Some(process) = launch(port, &folder) {
                return Self { process, port, folder };
            }
        }
        panic!("valkey-server did not start");
    }

    pub fn url(&self) -> String {
        format!("redis://:the-password@127.0.0.1:{}", self.port)
    }

    fn run<T: redis::FromRedisValue>(&self, command: &[&str]) -> T {
        let mut connection = redis::Client::open(self.url()).unwrap().get_connection().unwrap();
        redis::Cmd::new().arg(command).query(&mut connection).unwrap()
    }

    fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    fn restart(&mut self) {
        self.process = launch(self.port, &self.folder).unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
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
fn a_connection_that_was_closed_while_idle_costs_no_failure() {
    let server = Server::start();
    let store = Store::open(&server.url()).unwrap();
    assert_eq!(server.run::<u32>(&["CLIENT", "KILL", "TYPE", "normal"]), 1);
    thread::sleep(Duration::from_millis(1100));
    append(&store, "k", json!([1]));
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
        "can't open the store in Valkey or Redis: it has format 99, and this release reads format 1"
    );
}
