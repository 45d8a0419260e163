# yaml-language-server: $schema=../docs/policy.schema.json
# GitHub's MCP server, for an agent that works in one owner's repositories and proposes changes as pull requests.
# Replace my-org, and list the repositories in lists/github_repositories.txt. The leading `*` takes a client's
# prefix: write yours, such as `mcp__github__`, if the agent has other servers too.
# To enforce it live, add an approver: see docs/approvals.md.
#
# Tools and arguments are named as in @modelcontextprotocol/server-github 2025.4.8; it has not been run against a
# live server. A tool that your server names otherwise is held for review, so compare with its `tools/list`.

version: 1
on_deny: message
# Searches are left out on purpose: they reach all that the token can see.
unknown_tools: review

tools:
  # Reads are confined too, or an issue in a public repository could send the agent into a private one.
  # The server puts `path` into a URL, where `..` would lead to another repository.
  - tool: get_*
    policy: &reads
      <<: &ours
        owner: {enum: [my-org]}
        repo: {allowlist_ref: github_repositories}
      path: {pattern: '\.?|(\.?/)?(\.?[^./%\\\pC]([^/%\\\pC]|%[^0-9/\\])*/?)*', optional: true}

  # `*get_*` would also make a known tool of `forget_user`.
  - {tool: "*_get_*", policy: *reads}
  - {tool: "*.get_*", policy: *reads}
  - {tool: "*-get_*", policy: *reads}
  - {tool: list_*, policy: *reads}
  - {tool: "*_list_*", policy: *reads}
  - {tool: "*.list_*", policy: *reads}
  - {tool: "*-list_*", policy: *reads}

  # Labels, commit messages and names are published just as a title and a body are.
  - tool: "*create_issue"
    policy: &posts
      <<: *ours
      "*": &scanned {output_scan: true, optional: true}

  - {tool: "*update_issue", policy: *posts}
  - {tool: "*add_issue_comment", policy: *posts}
  - {tool: "*create_pull_request", policy: *posts}

  - tool: "*create_branch"
    policy: &own_branch
      <<: *posts
      branch: {pattern: 'agent/[\w-]+'}

  # A workflow runs with the repository's secrets, so a path that starts with a dot waits.
  - tool: "*create_or_update_file"
    policy:
      <<: *own_branch
      path: &plain_path {pattern: '\w[\w.-]*(/\w[\w.-]*)*', action: review}

  - tool: "*push_files"
    policy:
      <<: *own_branch
      files[*].path: *plain_path

  - tool: "*merge_pull_request"
    policy:
      <<: *posts
      require_human: true

  - tool: "*create_repository"
    policy:
      private: {enum: [true]}
      "*": *scanned
      require_human: true

  # Not one of GitHub's tools: rename it to your agent's own.
  - tool: save_memory
    memory: write
