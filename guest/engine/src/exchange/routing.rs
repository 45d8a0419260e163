//! What a route means under a policy.

use toolrail_wire::{Dialect, Route, route, route_in};

use super::failure::Failure;
use crate::facts::clip;
use crate::policy::Policy;

/// The method under which `exempt_routes` names an upgrade.
pub(super) const WEBSOCKET: &str = "WEBSOCKET";

pub(super) enum Treatment {
    Inspect(Dialect),
    /// The request is checked, and its response is only a number.
    Count(Dialect),
    /// It passes if its body is OAuth's, and otherwise fails in this way.
    SignIn(Failure),
    Pass,
}

/// `dialect` is the one that the operator has given for every POST.
pub(super) fn treatment(
    policy: &Policy,
    dialect: Option<Dialect>,
    method: &str,
    target: &str,
) -> Result<Treatment, Failure> {
    let route_of =
        |method| dialect.map_or_else(|| route(method, target), |given| route_in(given, method, target));
    let name = || format!("{method} {}", target.split('?').next().unwrap_or_default());
    let shown = || clip(&name(), 200).to_owned();
    match route_of(method) {
        Route::Inspect(dialect) => Ok(Treatment::Inspect(dialect)),
        // Clients send their whole history to be counted, so it must be masked as well.
        Route::Count(counted) if policy.masking.is_some() || dialect.is_some() => {
            Ok(Treatment::Count(counted))
        }
        Route::Pass | Route::Count(_) => Ok(Treatment::Pass),
        Route::Oauth if method == "GET" => Ok(Treatment::Pass),
        Route::Ambiguous if !policy.is_monitor => Err(Failure::AmbiguousRoute(shown())),
        _ if policy.exempts(&name()) => Ok(Treatment::Pass),
        Route::BelowMcp => Ok(Treatment::Inspect(Dialect::Mcp)),
        _ if policy.is_monitor => Ok(Treatment::Pass),
        Route::Oauth => Ok(Treatment::SignIn(Failure::UnknownRoute(shown()))),
        _ if method == WEBSOCKET && matches!(route_of("POST"), Route::Inspect(_)) => Err(Failure::WebSocket),
        Route::Unknown | Route::Ambiguous => Err(Failure::UnknownRoute(shown())),
    }
}
