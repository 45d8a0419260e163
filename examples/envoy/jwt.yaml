# Names the user to Toolrail. Put this filter before `toolrail` in `http_filters`, and add to that one's `vm_config`:
#
#   environment_variables: {key_values: {TOOLRAIL_JWT_PAYLOAD: user}}
name: envoy.filters.http.jwt_authn
typed_config:
  "@type": type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
  providers:
    company:
      issuer: https://login.example.com
      audiences: [agents]
      local_jwks: {filename: /etc/envoy/jwks.json}
      # `Authorization` stays free for the provider's key.
      from_headers: [{name: x-user-token}]
      require_expiration: true
      payload_in_metadata: user
  rules:
    - {match: {prefix: /}, requires: {provider_name: company}}
