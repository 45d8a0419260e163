# NOT RUN: written from Istio's API, and never applied to a cluster.
#
# An EnvoyFilter, because the filter needs `allow_on_headers_stop_iteration`. Mount toolrail-proxy.wasm in
# the gateway's pods, and set the limits and timeouts of envoy.yaml. Every route of this gateway is guarded.
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: toolrail
spec:
  workloadSelector:
    labels: {app: llm-gateway}
  configPatches:
    - applyTo: HTTP_FILTER
      match:
        context: GATEWAY
        listener:
          filterChain:
            filter:
              name: envoy.filters.network.http_connection_manager
              subFilter: {name: envoy.filters.http.router}
      patch:
        operation: INSERT_BEFORE
        value:
          name: toolrail
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
            config:
              name: toolrail
              allow_on_headers_stop_iteration: true
              failure_policy: FAIL_RELOAD
              vm_config:
                runtime: envoy.wasm.runtime.v8
                code: {local: {filename: /var/lib/toolrail/toolrail-proxy.wasm}}
              configuration:
                "@type": type.googleapis.com/google.protobuf.StringValue
                value: |
                  - tool: transfer_funds
                    policy:
                      amount: {max: 100000}
