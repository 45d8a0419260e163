//! A loaded policy.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde_json::Value;
use wasmtime::Store;
use wasmtime::component::ResourceAny;

use crate::bindings::exports::toolrail::guard::hooks::Guest;
use crate::instance::{Blank, Limiter};
use crate::pool::Pool;
use crate::{Context, Dialect, Exchange, Limits, Policy, Route, Runtime, Verdict};

/// A policy, ready to check traffic from any number of threads. Cloning is cheap.
#[derive(Clone)]
pub struct Guard {
    pool: Arc<Pool>,
    /// Those that the policy refers to, whether or not they have a file.
    list_names: Arc<[String]>,
    description: Arc<Value>,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event<'a> {
    ToolCall { tool: &'a str, arguments: &'a str },
    ToolResult { tool: &'a str, content: &'a Value },
    MemoryWrite { content: &'a Value },
}

impl Guard {
    /// Loads a policy into the embedded component. A mistake in it is an error with its diagnostic.
    pub fn new(policy: &Policy) -> Result<Self> {
        Self::with_runtime(&Runtime::embedded()?, policy)
    }

    pub fn with_runtime(runtime: &Runtime, policy: &Policy) -> Result<Self> {
        let mut first = Blank::new(runtime)?;
        // Asking parses the policy once more. With no files to read, a list that it lacks is an error in the load.
        let mut names = Vec::new();
        if policy.has_lists_folder() {
            let asked = first.hooks.guard().call_list_names(&mut first.store, &policy.source)?;
            names = asked.map_err(|diagnostic| anyhow!(diagnostic))?;
        }
        let pool = Pool::new(runtime.clone(), policy.source.clone(), policy.read_lists(&names)?, first)?;
        let mut guard = Self { pool: Arc::new(pool), list_names: names.into(), description: Arc::default() };
        guard.description = Arc::new(serde_json::from_str(
            &guard.call(|hooks, store, guard| hooks.guard().call_describe(store, guard))?,
        )?);
        Ok(guard)
    }

    fn call<T>(
        &self,
        call: impl FnOnce(&Guest, &mut Store<Limiter>, ResourceAny) -> wasmtime::Result<T>,
    ) -> Result<T> {
        let mut instance = self.pool.take()?;
        let result = instance.call(Limits::default().deadline, call)?;
        self.pool.give_back(instance);
        Ok(result)
    }

    /// The policy's `digest`, `mode`, `warnings`, `tools`, `lists`, `services` and `required_services`.
    pub fn description(&self) -> &Value {
        &self.description
    }

    /// Whether a condition or a limit depends on `principal`, `claims`, `session` or `now`.
    pub fn reads(&self, name: &str) -> bool {
        self.description["reads"].as_array().is_some_and(|names| names.iter().any(|read| read == name))
    }

    /// Whether `policy` and its list files still say what this guard was loaded with.
    pub fn is_loaded_from(&self, policy: &Policy) -> bool {
        policy.source == self.pool.policy
            && policy.read_lists(&self.list_names).is_ok_and(|lists| lists == self.pool.lists)
    }

    /// The name and text of each list file that was loaded.
    pub fn lists(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pool.lists.iter().map(|list| (list.name.as_str(), list.text.as_str()))
    }

    /// An error if the policy has rules that a live host with only these services can't serve.
    pub fn check_services(&self, services: &[String]) -> Result<()> {
        self.call(|hooks, store, guard| hooks.guard().call_check_services(store, guard, services))?
            .map_err(|cause| anyhow!(cause))
    }

    /// What a proxy must do with an HTTP request.
    pub fn route(&self, method: &str, path: &str) -> Result<Route> {
        self.call(|hooks, store, guard| hooks.guard().call_route(store, guard, method, path))
    }

    /// Starts one request and its response.
    pub fn begin(&self, context: Context) -> Exchange {
        Exchange::new(Arc::clone(&self.pool), context, self.max_body_bytes())
    }

    /// The guest checks no larger body, so a proxy need not collect more than one byte over this.
    pub fn max_body_bytes(&self) -> usize {
        self.description.get("max_body_bytes").and_then(Value::as_u64).unwrap_or_default() as usize
    }

    /// Whether an exchange would begin without first making a new instance.
    pub fn has_instance_ready(&self) -> bool {
        self.pool.has_idle()
    }

    /// Gives back the memory of the instances that no exchange is using.
    pub fn trim(&self) {
        self.pool.drop_idle();
    }

    /// Checks one call, whose `arguments` are JSON text. A call that needs a review is withheld.
    pub fn check_call(&self, tool: &str, arguments: &str) -> Verdict {
        self.event(&Event::ToolCall { tool, arguments })
    }

    /// Scans one result. [`crate::Action::Replace`] holds the redacted content, as JSON.
    pub fn scan_result(&self, tool: &str, content: &Value) -> Verdict {
        self.event(&Event::ToolResult { tool, content })
    }

    pub fn check_memory_write(&self, content: &Value) -> Verdict {
        self.event(&Event::MemoryWrite { content })
    }

    fn event(&self, event: &Event<'_>) -> Verdict {
        let mut exchange = self.begin(Context::new(Dialect::Event, ""));
        let step = exchange.pre_call(serde_json::to_vec(event).unwrap_or_default());
        exchange.finish(step, |_| Vec::new())
    }
}
