//! Envoy's callbacks, each passed to the [`Filter`] that it concerns.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use proxy_wasm::hostcalls;
use proxy_wasm::traits::{Context, HttpContext, RootContext};
use proxy_wasm::types::{Action as Flow, ContextType, LogLevel};

use crate::envoy::{self, Side};
use crate::filter::Filter;
use crate::services::Heard;
use crate::setup::Setup;
use crate::telemetry;
use crate::wait::Wait;

const TICK: Duration = Duration::from_millis(50);

/// The filters of a plugin's open streams. They are kept together because only the root has a timer,
/// and the answer to a call that it made comes back to it.
#[derive(Default)]
struct Filters {
    by_stream: RefCell<BTreeMap<u32, Filter>>,
    is_ticking: Cell<bool>,
}

impl Filters {
    fn with<T>(&self, stream: u32, act: impl FnOnce(&mut Filter) -> T) -> Option<T> {
        let mut filters = self.by_stream.borrow_mut();
        let filter = filters.get_mut(&stream)?;
        let result = act(filter);
        if filter.needs_ticks() && !self.is_ticking.replace(true) {
            let _ = hostcalls::set_tick_period(TICK);
        }
        Some(result)
    }

    fn streams(&self, is_wanted: impl Fn(&Filter) -> bool) -> Vec<u32> {
        let filters = self.by_stream.borrow();
        filters.iter().filter(|(_, filter)| is_wanted(filter)).map(|(stream, _)| *stream).collect()
    }

    fn advance(&self, stream: u32, act: impl FnOnce(&mut Wait)) {
        if hostcalls::set_effective_context(stream).is_ok() {
            self.with(stream, |filter| {
                filter.wait.as_mut().map(act);
                filter.wake();
            });
        }
    }
}

#[derive(Default)]
pub struct Root {
    setup: Option<Rc<Setup>>,
    filters: Rc<Filters>,
}

impl Context for Root {
    fn on_http_call_response(&mut self, token: u32, header_count: usize, body_size: usize, _: usize) {
        if let Some(stream) =
            self.filters.streams(|filter| filter.wait.as_ref().is_some_and(|wait| wait.expects(token))).pop()
        {
            let heard = Heard::read(header_count, body_size);
            self.filters.advance(stream, |wait| wait.hear(token, heard));
        }
    }
}

impl RootContext for Root {
    fn on_vm_start(&mut self, _: usize) -> bool {
        telemetry::count_vm_start();
        true
    }

    fn on_configure(&mut self, _: usize) -> bool {
        let setup = Setup::new(self.get_plugin_configuration().unwrap_or_default());
        let complain =
            |cause: &String| envoy::log(LogLevel::Critical, &format!("toolrail can't start:\n{cause}"));
        self.setup = setup.inspect_err(complain).ok().map(Rc::new);
        self.setup.is_some()
    }

    fn on_tick(&mut self) {
        let Some(setup) = &self.setup else { return };
        let waiting = self.filters.streams(Filter::needs_ticks);
        if waiting.is_empty() {
            self.filters.is_ticking.set(false);
            let _ = hostcalls::set_tick_period(Duration::ZERO);
        }
        for stream in waiting {
            self.filters.advance(stream, |wait| wait.send_due(envoy::now(), &setup.services));
        }
    }

    fn get_type(&self) -> Option<ContextType> {
        Some(ContextType::HttpContext)
    }

    fn create_http_context(&self, id: u32) -> Option<Box<dyn HttpContext>> {
        Some(Box::new(Stream { id, setup: self.setup.clone()?, filters: Rc::clone(&self.filters) }))
    }
}

/// A stream on a route that passes has no filter.
struct Stream {
    id: u32,
    setup: Rc<Setup>,
    filters: Rc<Filters>,
}

impl Stream {
    fn tell(&self, act: impl FnOnce(&mut Filter) -> Flow) -> Flow {
        self.filters.with(self.id, act).unwrap_or(Flow::Continue)
    }
}

impl Context for Stream {
    fn on_http_call_response(&mut self, token: u32, header_count: usize, body_size: usize, _: usize) {
        let heard = Heard::read(header_count, body_size);
        self.filters.advance(self.id, |wait| wait.hear(token, heard));
    }

    fn on_done(&mut self) -> bool {
        if let Some(mut filter) = self.filters.by_stream.borrow_mut().remove(&self.id) {
            filter.on_close();
        }
        true
    }
}

impl HttpContext for Stream {
    fn on_http_request_headers(&mut self, _: usize, is_last: bool) -> Flow {
        let Some((filter, flow)) = Filter::open(&self.setup, is_last) else { return Flow::Continue };
        self.filters.by_stream.borrow_mut().insert(self.id, filter);
        self.tell(|_| flow)
    }

    fn on_http_request_body(&mut self, size: usize, is_last: bool) -> Flow {
        self.tell(|filter| filter.on_body(Side::Request, size, is_last))
    }

    fn on_http_request_trailers(&mut self, _: usize) -> Flow {
        self.tell(|filter| filter.on_trailers(Side::Request))
    }

    fn on_http_response_headers(&mut self, _: usize, is_last: bool) -> Flow {
        self.tell(|filter| filter.on_response_headers(is_last))
    }

    fn on_http_response_body(&mut self, size: usize, is_last: bool) -> Flow {
        self.tell(|filter| filter.on_body(Side::Response, size, is_last))
    }

    fn on_http_response_trailers(&mut self, _: usize) -> Flow {
        self.tell(|filter| filter.on_trailers(Side::Response))
    }
}
