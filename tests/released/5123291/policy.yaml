version: 1
tools:
  - tool: transfer_funds
    policy:
      require_l3: true
services:
  judge: {url: "http://127.0.0.1:9/v1", model: judge}
  model_armor: {url: "http://127.0.0.1:9/v1/projects/demo/locations/us-central1/templates/guard"}
