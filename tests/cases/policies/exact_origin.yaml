# `origin` alone judges calls.
on_injection: flag
suspect_origin: allow
tools:
  - {tool: visit, policy: {url: {origin: "search:$"}}}
