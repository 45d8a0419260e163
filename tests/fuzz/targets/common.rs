//! What the fuzz targets share.

use toolrail_engine::{Context, Dialect, Exchange, Guard, Next, Source, Step, Verdict};

pub const DIALECTS: [Dialect; 7] = [
    Dialect::OpenaiChat,
    Dialect::OpenaiResponses,
    Dialect::Anthropic,
    Dialect::Gemini,
    Dialect::GeminiInteractions,
    Dialect::Mcp,
    Dialect::Event,
];

const POLICY: &str = "
on_deny: message
output_rails: {action: redact, pii: [tw_id, card, us_ssn, secret, phone, email, iban, tw_business_id]}
tools:
  - {tool: transfer_funds, policy: {amount: {min: 1, max: 100000}, memo: {optional: true, output_scan: true}}}
  - {tool: get_customer, mask: [tw_id, card]}
  - tool: send
    policy:
      to: {domain_allowlist: [example.com]}
      url: {url_allowlist: ['*.example.com']}
      path: {path_within: [/work]}
      who: {origin: [user, 'read:$'], output_scan: true}
";

pub fn load(policy: &str) -> Result<Guard, String> {
    Guard::load(&Source { name: "policy.yaml".to_owned(), text: policy.to_owned() }, &[])
}

pub fn begin(dialect: Dialect) -> Exchange {
    thread_local!(static GUARD: Guard = load(POLICY).unwrap());
    GUARD.with(|guard| guard.begin(Context::new(dialect)))
}

pub fn verdict(step: Step) -> Verdict {
    let Next::Done(verdict) = step.next else { panic!("no verdict") };
    verdict
}
