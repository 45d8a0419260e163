# yaml-language-server: $schema=../docs/policy.schema.json
# A coding agent whose tools take paths relative to the repository. Rename the tools to match yours.
# This is no sandbox: tests run code that the agent wrote, and `path_within` doesn't see symbolic links.

version: 1
on_deny: message
unknown_tools: review

output_rails:
  # Fixtures are full of made-up card and ID numbers.
  pii: [secret]

tools:
  - tool: read_file
    policy: &inside
      path: {path_within: .}

  # Files such as .env and .git/config hold credentials, and whatever is read goes to the model's provider.
  - tool: read_file
    policy:
      path: {pattern: '((\.\.?|\.github|[^./][^/]*)/+)*([^./][^/]*|\.gitignore)', action: review}

  - {tool: write_file, policy: *inside}
  - {tool: edit_file, policy: *inside}
  - {tool: delete_file, policy: *inside}

  - tool: list_directory
    policy:
      path: {path_within: ., optional: true}

  # Hooks, workflows and build scripts live outside these folders, and run with other rights.
  - tool: write_file
    policy:
      path: &source {path_within: [src, tests, docs], action: review}
      "*": &scanned {output_scan: true, optional: true}

  - tool: edit_file
    unlisted_arguments: review
    policy:
      path: *source
      new_text: {output_scan: true}
      # It is not scanned, so that a secret can be taken out of a file.
      old_text: {optional: true}

  - tool: delete_file
    policy:
      path: *source

  # A few commands run unasked, with plain relative paths: no option, quote, pipe, variable or `..`.
  - tool: run_command
    unlisted_arguments: review
    policy:
      command:
        pattern: '(git (status|diff|log)|ls|cargo (build|check|test)|npm test|pytest)( \w[\w.:-]*(/\w[\w.:-]*)*/?)*'
        action: review

  - tool: fetch_url
    policy:
      url: {url_allowlist: [docs.rs, doc.rust-lang.org, docs.python.org, developer.mozilla.org]}
      "*": *scanned

  - tool: save_memory
    memory: write
