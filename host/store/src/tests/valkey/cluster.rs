//! Starts a real cluster of three primaries.

use std::sync::Arc;

use super::server::Certificates;
use super::*;

pub struct Cluster {
    /// The first one starts as the owner of the store's slot.
    pub nodes: Vec<Server>,
}

/// The slot of `{store}`. Released data is in it.
pub const SLOT: &str = "7858";

pub fn id(node: &Server) -> String {
    node.run(&["CLUSTER", "MYID"])
}

fn start_node(certificates: Option<Arc<Certificates>>) -> Server {
    let options = "--cluster-enabled yes --cluster-ping-interval 100 --repl-diskless-sync-delay 0";
    Server::start_with(certificates, &options.split(' ').collect::<Vec<_>>())
}

fn meet(node: &Server, other: &Server) {
    node.run::<()>(&["CLUSTER", "MEET", "127.0.0.1", &other.port.to_string(), &other.bus_port.to_string()]);
}

fn wait_until_known(node: &Server, other: &Server) {
    wait_until("the nodes to meet", || node.run::<String>(&["CLUSTER", "NODES"]).contains(&id(other)));
}

fn wait_until_up(node: &Server) {
    wait_until("the cluster", || node.run::<String>(&["CLUSTER", "INFO"]).contains("cluster_state:ok"));
}

impl Cluster {
    pub fn start() -> Self {
        Self::start_with(None)
    }

    pub fn start_with_tls() -> Self {
        Self::start_with(Some(Certificates::new("IP:127.0.0.1")))
    }

    fn start_with(certificates: Option<Arc<Certificates>>) -> Self {
        let mut nodes = Vec::new();
        for (epoch, first, last) in [("1", "5461", "10922"), ("2", "0", "5460"), ("3", "10923", "16383")] {
            let node = start_node(certificates.clone());
            node.run::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", epoch]);
            node.run::<()>(&["CLUSTER", "ADDSLOTSRANGE", first, last]);
            nodes.iter().for_each(|other| meet(&node, other));
            nodes.push(node);
        }
        nodes.iter().for_each(wait_until_up);
        Self { nodes }
    }

    pub fn owner(&self) -> &Server {
        &self.nodes[0]
    }

    pub fn bystander(&self) -> &Server {
        &self.nodes[2]
    }

    /// Adds a replica of the owner.
    pub fn start_replica(&self) -> Server {
        let replica = start_node(self.owner().certificates.clone());
        self.nodes.iter().for_each(|node| meet(&replica, node));
        for node in &self.nodes {
            wait_until_known(&replica, node);
            wait_until_known(node, &replica);
        }
        replica.run::<()>(&["CLUSTER", "REPLICATE", &id(self.owner())]);
        wait_until("the replica to follow", || replica.reports("master_link_status:up"));
        wait_until_up(&replica);
        replica
    }
}
