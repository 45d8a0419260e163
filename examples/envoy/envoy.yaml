# Toolrail in front of one provider, with a judge and an approver. docs/envoy.md explains each part.
#
#   JUDGE_API_KEY=... TOOLRAIL_SUBMIT_TOKEN=... envoy -c examples/envoy/envoy.yaml

admin:
  address: {socket_address: {address: 127.0.0.1, port_value: 9901}}

static_resources:
  listeners:
    - name: guarded
      address: {socket_address: {address: 127.0.0.1, port_value: 10000}}
      # Above Toolrail's limit of 32 MiB. With Envoy's default, a body of 1 MiB is refused.
      per_connection_buffer_limit_bytes: 41943040
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: guarded
                # Lets the filter answer a WebSocket. At Envoy's own 403, Codex would try seven times.
                upgrade_configs: [{upgrade_type: websocket}]
                # In HTTP/2 this is the buffer's limit.
                http2_protocol_options: {initial_stream_window_size: 41943040}
                # Longer than the approver's `wait_ms`: nothing is sent while a person decides.
                stream_idle_timeout: 600s
                # Envoy then makes the request id that reports carry, and doesn't take the client's.
                use_remote_address: true
                skip_xff_append: true
                route_config:
                  virtual_hosts:
                    - name: provider
                      domains: ["*"]
                      routes:
                        - match: {prefix: /}
                          route: {cluster: provider, auto_host_rewrite: true, timeout: 0s}
                http_filters:
                  - name: toolrail
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
                      config:
                        name: toolrail
                        # Required: without it Envoy stops delivering a body whose headers are held.
                        allow_on_headers_stop_iteration: true
                        # After a trap, refuse traffic until the VM has restarted. Never FAIL_OPEN.
                        failure_policy: FAIL_RELOAD
                        vm_config:
                          runtime: envoy.wasm.runtime.v8
                          code: {local: {filename: dist/toolrail-proxy.wasm}}
                          environment_variables:
                            host_env_keys: [JUDGE_API_KEY, TOOLRAIL_SUBMIT_TOKEN]
                        configuration:
                          "@type": type.googleapis.com/google.protobuf.StringValue
                          # A policy with its lists inside, such as `host-runner bundle` prints.
                          value: |
                            services:
                              judge: {url: "https://api.openai.com/v1", model: gpt-4.1-mini, api_key_env: JUDGE_API_KEY}
                              approver: {url: "http://127.0.0.1:8081", api_key_env: TOOLRAIL_SUBMIT_TOKEN}
                              store: {url: "http://127.0.0.1:8081", api_key_env: TOOLRAIL_SUBMIT_TOKEN}
                            lists:
                              verified_accounts: [ACC-1001, ACC-1002]
                            tools:
                              - tool: transfer_funds
                                policy:
                                  amount: {max: 100000}
                                  to_account: {allowlist_ref: verified_accounts}
                                  require_l3: true
                                  require_human: {amount_gt: 50000}
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  # Each service of the policy is the cluster of the same name.
  clusters:
    - name: provider
      type: LOGICAL_DNS
      dns_lookup_family: V4_PREFERRED
      load_assignment:
        cluster_name: provider
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: api.openai.com, port_value: 443}}}
      transport_socket: &openai_tls
        name: envoy.transport_sockets.tls
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
          sni: api.openai.com
          auto_sni_san_validation: true
          common_tls_context:
            validation_context: {trusted_ca: {filename: /etc/ssl/certs/ca-certificates.crt}}
    - name: judge
      type: LOGICAL_DNS
      dns_lookup_family: V4_PREFERRED
      load_assignment:
        cluster_name: judge
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: api.openai.com, port_value: 443}}}
      transport_socket: *openai_tls
    - name: approver
      load_assignment:
        cluster_name: approver
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 8081}}}
    - name: store
      per_connection_buffer_limit_bytes: 20971520
      load_assignment:
        cluster_name: store
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 8081}}}
