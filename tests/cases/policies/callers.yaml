# The claims have the shape of LiteLLM's, which a token can have too.
tools:
  - {tool: get_profile, when: args.customer != principal, action: deny}
  - {tool: get_balance, when: '!(args.account in claims.metadata.accounts)', action: deny}
  - {tool: wire, when: '!("treasury" in claims.metadata.roles)', policy: {amount: {max: 3000}}}
  - {tool: approve, when: args.amount > claims.metadata.ceiling, action: review}
