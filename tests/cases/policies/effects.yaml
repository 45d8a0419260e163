tools:
  - {tool: sweep, effects: [delete]}
  - {tool: remove_noise, effects: [write]}
  - {tool: delete_scratch, suspect_origin: allow}
  - {tool: delete_account, suspect_origin: deny}
