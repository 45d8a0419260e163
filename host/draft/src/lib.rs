//! Drafts a policy from tool schemas and recorded traffic.

use toolrail_recordings::Body;

#[derive(Debug, Default)]
pub struct Draft {}

impl Draft {
    /// `report` is the record's report under the default policy.
    pub fn learn(&mut self, _body: &Body, _report: &str) {}

    /// The policy, as commented YAML. An error if nothing was learned.
    pub fn render(&self) -> Result<String, String> {
        Err("not written yet".to_owned())
    }
}
