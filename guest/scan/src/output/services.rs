//! What well-known services put in their own links.
//!
//! A presigned link has a key's id in it, a calendar link has encoded text, and a badge has a query. Elsewhere each
//! of these is a sign of a leak. So a value is excused only on its service's host, under its own key and in its own shape.

use crate::input::decode_text;

/// Hosts that draw badges and embeds, and don't show their requests to whoever wrote the URL. Each entry covers
/// its subdomains, and may go on with the start of a path. A host where anyone can collect requests, as with a
/// form, a script or a bucket, must not be here.
const BADGE_HOSTS: &[&str] = &[
    "shields.io",
    "badgen.net",
    "badge.fury.io",
    "github.com",
    "raw.githubusercontent.com",
    "avatars.githubusercontent.com",
    "gitlab.com",
    "codecov.io",
    "coveralls.io",
    "codeclimate.com",
    "codacy.com",
    "codefactor.io",
    "deepsource.io",
    "sonarcloud.io",
    "scrutinizer-ci.com",
    "travis-ci.org",
    "travis-ci.com",
    "circleci.com",
    "ci.appveyor.com",
    "dev.azure.com",
    "api.cirrus-ci.com",
    "badge.buildkite.com",
    "readthedocs.org/projects/",
    "docs.rs",
    "deps.rs",
    "godoc.org",
    "pkg.go.dev",
    "goreportcard.com",
    "pepy.tech",
    "nodei.co",
    "packagephobia.com",
    "packagephobia.now.sh",
    "snyk.io",
    "app.fossa.com",
    "app.fossa.io",
    "bestpractices.dev",
    "api.scorecard.dev",
    "api.securityscorecards.dev",
    "insights.linuxfoundation.org",
    "opencollective.com",
    "contrib.rocks",
    "contributors-img.web.app",
    "api.star-history.com",
    "starchart.cc",
    "github-readme-stats.vercel.app",
    "skillicons.dev",
    "api.producthunt.com",
    "api.netlify.com",
    "codspeed.io",
    "badges.gitter.im",
    "discord.com/api/guilds/",
    "discordapp.com/api/guilds/",
    "tidelift.com/badges/",
    "gravatar.com",
    "images.unsplash.com",
    "youtube.com/embed/",
    "youtube-nocookie.com/embed/",
    "player.vimeo.com",
    "www.google.com/maps",
    "maps.google.com",
];

const S3_HOSTS: &[&str] = &[
    "amazonaws.com",
    "amazonaws.com.cn",
    "cloudfront.net",
    "r2.cloudflarestorage.com",
    "digitaloceanspaces.com",
    "backblazeb2.com",
    "wasabisys.com",
    "storage.googleapis.com",
    "storage.cloud.google.com",
    "objects.githubusercontent.com",
];

/// The keys of a signed link whose values are dates, names and numbers.
const SIGNING_KEYS: &[&str] = &[
    "algorithm",
    "date",
    "expires",
    "signedheaders",
    "content-sha256",
    "checksum-mode",
    "x-id",
    "key-pair-id",
    "versionid",
    "generation",
    "response-content-type",
    "response-content-disposition",
    "sv",
    "ss",
    "srt",
    "sr",
    "sp",
    "st",
    "se",
    "spr",
    "si",
    "skoid",
    "sktid",
    "skt",
    "ske",
    "sks",
    "skv",
    "rscd",
    "rsct",
];
const LONGEST_SIGNING_VALUE: usize = 64;
const LONGEST_SCOPE: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Service {
    Unknown,
    Badges,
    /// S3, Google Cloud Storage and those that sign links as they do.
    SignedStorage,
    SignedAzure,
    Firebase,
    GoogleCalendar,
    Meetings,
    SharedFiles,
}

/// The keys and values of a query.
pub(super) fn pairs(query: &str) -> impl Iterator<Item = (&str, &str)> + Clone {
    let pairs = query.split('&').map(|pair| pair.strip_prefix("amp;").unwrap_or(pair));
    pairs.filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or(("", pair)))
}

/// An Azure signature that can change a whole container or account is a credential, and no mere link.
fn is_azure_link(path: &str, query: &str) -> bool {
    let values = |wanted: &'static str| pairs(query).filter(move |(key, _)| *key == wanted).map(|(_, it)| it);
    let names_a_file = path.split('/').filter(|segment| !segment.is_empty()).count() > 1;
    let only =
        |key, allowed: &[&str]| values(key).next().is_some() && values(key).all(|it| allowed.contains(&it));
    names_a_file && (only("sr", &["b", "f", "bv", "bs"]) || only("sp", &["r", "rl"]))
}

fn is_made_of(value: &str, marks: &str) -> bool {
    value.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
}

/// Whether a value is base64 or hexadecimal of bytes that are no text.
fn is_opaque(value: &str) -> bool {
    is_made_of(value, "+/=") && decode_text(value).is_none()
}

fn is_aws_key_id(value: &str) -> bool {
    value.len() == 20 && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

fn is_signer(value: &str) -> bool {
    let is_account = value.ends_with(".gserviceaccount.com") && is_lower_name(value, "@.-");
    let is_hexadecimal_id = value.len() == 32 && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_aws_key_id(value) || is_account || is_hexadecimal_id || (value.starts_with("GOOG") && is_opaque(value))
}

fn is_lower_name(value: &str, marks: &str) -> bool {
    is_made_of(value, marks) && !value.contains(char::is_uppercase)
}

/// Whether a text is what follows the signer in a credential: `DATE/REGION/SERVICE/aws4_request`.
fn is_scope(text: &str) -> bool {
    let place = text.strip_suffix("/aws4_request").or_else(|| text.strip_suffix("/goog4_request"));
    place.is_some_and(|place| place.len() <= LONGEST_SCOPE && is_lower_name(place, "/-"))
}

fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && value.bytes().all(|it| it == b'-' || it.is_ascii_hexdigit())
}

/// A key without its provider's prefix.
fn signing_name(key: &str) -> String {
    key.to_ascii_lowercase().trim_start_matches("x-amz-").trim_start_matches("x-goog-").to_owned()
}

fn is_signing_credential(key: &str, value: &str) -> bool {
    match key {
        // An HMAC has one of three lengths, and none is that of an AWS secret key. An RSA signature is far longer.
        "signature" => {
            matches!(value.len(), 28 | 44 | 64 | 340..) && is_opaque(&value.replace(['-', '_', '~'], "+"))
        }
        "sig" => value.len() == 44 && is_opaque(value),
        // A session's token is of no use without its secret key.
        "security-token" => value.len() >= 100 && value.starts_with(['I', 'F', 'A']) && is_opaque(value),
        _ => false,
    }
}

/// Google encodes an event's id and its calendar's address together, or the address alone.
fn is_calendar_id(value: &str) -> bool {
    decode_text(value).is_some_and(|text| {
        let (event, calendar) = text.split_once(' ').unwrap_or(("", &text));
        is_made_of(event, "_-") && calendar.contains('@') && is_made_of(calendar, "@._-+#")
    })
}

impl Service {
    /// `host` is in normal form.
    pub fn of(host: &str, path: &str, query: &str) -> Self {
        let has_dot_segment =
            path.contains("..") || path.contains('\\') || path.to_ascii_lowercase().contains("%2e");
        let is_at = |place: &str| {
            let (domain, start) = place.split_at(place.find('/').unwrap_or(place.len()));
            host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
                && (start.is_empty() || (path.starts_with(start) && !has_dot_segment))
        };
        let is_at_any = |places: &[&str]| places.iter().any(|place| is_at(place));
        if is_at_any(BADGE_HOSTS) {
            Self::Badges
        } else if is_at_any(S3_HOSTS) && pairs(query).any(|(key, _)| key.ends_with("Signature")) {
            Self::SignedStorage
        } else if is_at("core.windows.net") && is_azure_link(path, query) {
            Self::SignedAzure
        } else if is_at("firebasestorage.googleapis.com") {
            Self::Firebase
        } else if is_at_any(&["calendar.google.com", "www.google.com/calendar/"]) {
            Self::GoogleCalendar
        } else if is_at_any(&["zoom.us", "zoom.com", "zoomgov.com"]) {
            Self::Meetings
        } else if is_at_any(&["dropbox.com", "drive.google.com", "docs.google.com", "onedrive.live.com"]) {
            Self::SharedFiles
        } else {
            Self::Unknown
        }
    }

    /// Whether a value says who signed the link. Values here have been percent-decoded.
    pub fn names_signer(self, key: &str, value: &str) -> bool {
        self == Self::SignedStorage
            && match signing_name(key).as_str() {
                "awsaccesskeyid" | "googleaccessid" => is_signer(value),
                "credential" => {
                    value.split_once('/').is_some_and(|(signer, scope)| is_signer(signer) && is_scope(scope))
                }
                _ => false,
            }
    }

    /// Whether a value is a credential that opens only this link.
    pub fn is_credential(self, key: &str, value: &str) -> bool {
        match self {
            Self::Unknown | Self::GoogleCalendar => false,
            Self::Badges => key == "token" && value.len() <= 16 && is_made_of(value, ""),
            Self::SignedStorage | Self::SignedAzure => is_signing_credential(&signing_name(key), value),
            Self::Firebase => key == "token" && is_uuid(value),
            Self::Meetings => key == "pwd" && matches!(value.len(), 30..=34) && is_made_of(value, "."),
            Self::SharedFiles => {
                matches!(key, "rlkey" | "resourcekey" | "authkey")
                    && value.len() <= 26
                    && is_made_of(value, "-_!")
            }
        }
    }

    /// Whether a value is text that the service itself encodes. A piece of a path has no key.
    pub fn encodes(self, key: &str, value: &str) -> bool {
        match self {
            Self::Badges => key == "logo" && value.starts_with("data:image/"),
            Self::GoogleCalendar => {
                matches!(key, "" | "eid" | "cid" | "src" | "tmeid") && is_calendar_id(value)
            }
            _ => false,
        }
    }

    /// Whether the service itself writes such a key and value.
    pub fn writes(self, key: &str, value: &str) -> bool {
        let is_signed = matches!(self, Self::SignedStorage | Self::SignedAzure);
        (is_signed
            && value.len() <= LONGEST_SIGNING_VALUE
            && SIGNING_KEYS.contains(&signing_name(key).as_str()))
            || self.names_signer(key, value)
            || self.is_credential(key, value)
            || self.encodes(key, value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_is_known_only_at_its_own_place() {
        assert_eq!(Service::of("img.shields.io", "/a", ""), Service::Badges);
        for (host, path) in [
            ("notshields.io", "/a"),
            ("shields.io.other.example", "/a"),
            ("www.google.com", "/url"),
            ("www.google.com", "/maps/%2E%2E/url"),
            ("b.s3.amazonaws.com", "/unsigned.png"),
        ] {
            assert_eq!(Service::of(host, path, ""), Service::Unknown, "{host}{path}");
        }
    }
}
