//! Connections that break, while they are idle or in the middle of a command.

use super::relay::Relay;
use super::*;

fn plain_and_tls() -> [Server; 2] {
    [Server::start(), Server::start_with_tls("IP:127.0.0.1")]
}

#[test]
fn the_first_request_after_the_servers_idle_timeout_succeeds() {
    let servers = plain_and_tls();
    let stores = servers.each_ref().map(Server::open);
    servers.iter().for_each(|server| server.run(&["CONFIG", "SET", "timeout", "1"]));
    for (server, store) in servers.iter().zip(&stores) {
        wait_until("the server to close the connection", || server.reports("connected_clients:1\r"));
        assert_eq!(count(store).unwrap(), 0);
    }
}

#[test]
fn the_first_request_after_a_kill_or_a_restart_succeeds() {
    for mut server in plain_and_tls() {
        server.run::<()>(&["CONFIG", "SET", "appendfsync", "always"]);
        let store = server.open();
        assert!(server.run::<u32>(&["CLIENT", "KILL", "TYPE", "normal"]) >= 1);
        assert_eq!(count(&store).unwrap(), 0);
        server.kill();
        server.restart();
        assert_eq!(count(&store).unwrap(), 1);
    }
}

#[test]
fn the_first_request_after_a_silent_drop_succeeds() {
    for server in plain_and_tls() {
        let relay = Relay::start(&server);
        let store = server.open_at(&relay.url);
        relay.forget_connections();
        assert_eq!(count(&store).unwrap(), 0);
    }
}

#[test]
fn a_write_whose_answer_is_lost_is_not_sent_again() {
    let (server, cluster) = (Server::start(), Cluster::start());
    for server in [&server, cluster.owner()] {
        let relay = Relay::start(server);
        let store = server.open_at(&relay.url);
        relay.cut_next_script();
        assert_eq!(count(&store).unwrap_err().status(), 503);
        assert_eq!(count(&store).unwrap(), 1);
    }
}
