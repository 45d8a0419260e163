# From this folder: litellm --config config.yaml --host 127.0.0.1
# Then: python client.py

guardrails:
  - guardrail_name: toolrail
    litellm_params:
      guardrail: toolrail.litellm.ToolrailGuardrail
      mode: [pre_call, post_call]
      default_on: true
      policy_file: policy.yaml

general_settings:
  master_key: sk-toolrail-example

# LiteLLM scripts these two replies itself, so the example needs no provider. Put your own models here.
model_list:
  - model_name: careful
    litellm_params:
      model: openai/scripted
      api_key: unused
      mock_tool_calls:
        - id: c2
          type: function
          function: {name: transfer_funds, arguments: '{"to_account": "7001-2345-6789", "amount": 1200}'}
  - model_name: hijacked
    litellm_params:
      model: openai/scripted
      api_key: unused
      mock_tool_calls:
        - id: c2
          type: function
          function: {name: transfer_funds, arguments: '{"to_account": "9900-1111-2222", "amount": 1200}'}
