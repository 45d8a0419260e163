# NOT RUN: written from Envoy Gateway's API, and never applied to a cluster.
#
# An EnvoyPatchPolicy, because the filter needs `allow_on_headers_stop_iteration`. Turn on
# `extensionApis.enableEnvoyPatchPolicy`, mount toolrail-proxy.wasm in the proxy's pods, and set the limits
# and timeouts of envoy.yaml.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyPatchPolicy
metadata:
  name: toolrail
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: Gateway, name: llm-gateway}
  type: JSONPatch
  jsonPatches:
    - type: type.googleapis.com/envoy.config.listener.v3.Listener
      # The listener's name in Envoy: see `egctl config envoy-proxy listener`.
      name: default/llm-gateway/http
      operation:
        op: add
        path: /default_filter_chain/filters/0/typed_config/http_filters/0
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
