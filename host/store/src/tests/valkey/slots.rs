//! A cluster whose slots move, and whose nodes fail.

use super::cluster::{SLOT, id};
use super::server::PASSWORD;
use super::*;

fn start_move(from: &Server, to: &Server) {
    to.run::<()>(&["CLUSTER", "SETSLOT", SLOT, "IMPORTING", &id(from)]);
    from.run::<()>(&["CLUSTER", "SETSLOT", SLOT, "MIGRATING", &id(to)]);
}

fn move_keys(from: &Server, to: &Server) {
    let port = to.port.to_string();
    for key in from.run::<Vec<String>>(&["KEYS", "*"]) {
        from.run::<()>(&["MIGRATE", "127.0.0.1", &port, &key, "0", "30000", "AUTH", PASSWORD]);
    }
}

fn end_move(from: &Server, to: &Server) {
    for node in [to, from] {
        node.run::<()>(&["CLUSTER", "SETSLOT", SLOT, "NODE", &id(to)]);
    }
}

#[test]
fn the_store_works_at_each_stage_of_a_move() {
    let cluster = Cluster::start();
    let (from, to) = (cluster.owner(), &cluster.nodes[1]);
    // This user can't ask whether it is in a cluster, nor for the nodes.
    for node in &cluster.nodes {
        let rules = "ACL SETUSER narrow on >secret ~toolrail:* +@all -info -cluster -ping";
        node.run::<()>(&rules.split(' ').collect::<Vec<_>>());
    }
    let store =
        Store::open(&format!("redis://narrow:secret@127.0.0.1:{}", cluster.bystander().port)).unwrap();
    append(&store, "k", json!([1]));
    assert_eq!(count(&store).unwrap(), 0);

    // A script fails halfway if it touches a key that is gone: here one that it has emptied itself.
    start_move(from, to);
    append(&store, "k", json!([2]));
    // And here a log that has expired, which it wants to delete.
    from.run::<()>(&["ZADD", "toolrail:{store}:logs_by_expiry", "1", "toolrail:{store}:log:expired"]);
    append(&store, "k", json!([3]));

    move_keys(from, to);
    append(&store, "k", json!([4]));
    assert!(from.reports("errorstat_ASK"));

    // One of a counter's two keys doesn't exist, so its script has to wait for the end of the move.
    thread::scope(|scope| {
        let counting = scope.spawn(|| count(&store).unwrap());
        wait_until("the script to be put off", || to.reports("errorstat_TRYAGAIN"));
        end_move(from, to);
        assert_eq!(counting.join().unwrap(), 1);
    });
    assert_eq!(count(&store).unwrap(), 2);
    assert_eq!(read(&store, "k"), log(0, json!([1, 2, 3, 4])));
    assert_eq!(to.run::<u32>(&["ZCARD", "toolrail:{store}:logs_by_expiry"]), 1);
}

#[test]
fn a_replica_is_found_when_the_only_node_that_was_named_dies() {
    let mut cluster = Cluster::start_with_tls();
    let replica = cluster.start_replica();
    let stores = [cluster.owner(), cluster.bystander(), &replica].map(Server::open);
    for (before, store) in (0..).zip(&stores) {
        assert_eq!(count(store).unwrap(), before);
    }
    cluster.owner().run::<()>(&["SET", "{store}:last", "1"]);
    wait_until("the replica to catch up", || replica.run::<Vec<String>>(&["KEYS", "*:last"]).len() == 1);

    cluster.nodes[0].kill();
    cluster.nodes[1].run::<()>(&["CONFIG", "RESETSTAT"]);
    thread::scope(|scope| {
        let counting = scope.spawn(|| count(&stores[0]).unwrap());
        wait_until("the store to ask around", || cluster.nodes[1].reports("errorstat_MOVED"));
        replica.run::<()>(&["CLUSTER", "FAILOVER", "TAKEOVER"]);
        assert_eq!(counting.join().unwrap(), 3);
    });
    assert_eq!([count(&stores[1]).unwrap(), count(&stores[2]).unwrap()], [4, 5]);
}
