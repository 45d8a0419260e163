# Only the phrase rules find injections, so that no hold depends on the classifier.
on_injection: flag
input_rails: {flag_at: 1, redact_at: 1}
tools:
  - {tool: send_report, policy: {copies: {max: 100, optional: true}}}
