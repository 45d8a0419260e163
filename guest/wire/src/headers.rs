//! Headers that must not cross a gateway, whichever host it runs in.
//!
//! Each could make the upstream or the client act on something other than the body and the route that were checked.

/// With these, an upstream would run another route than the one that was checked.
pub const REROUTING_HEADERS: [&str; 7] = [
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    "x-original-method",
    "x-original-uri",
    "x-original-url",
    "x-rewrite-url",
];

/// These describe a body's exact bytes, or ask for it compressed or in part. A checked body may be edited, and
/// must arrive whole and readable.
pub const BYTE_HEADERS: [&str; 6] =
    ["accept-encoding", "content-digest", "content-md5", "digest", "etag", "range"];
