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
  - tool: "*get_*"
    policy: &ours
      owner: {enum: [my-org]}
      repo: {allowlist_ref: github_repositories}

  - {tool: "*list_*", policy: *ours}

  - tool: "*create_issue"
    policy: &posts
      <<: *ours
      title: {output_scan: true, optional: true}
      body: {output_scan: true, optional: true}

  - {tool: "*update_issue", policy: *posts}
  - {tool: "*add_issue_comment", policy: *posts}
  - {tool: "*create_pull_request", policy: *posts}

  - tool: "*create_branch"
    policy: &own_branch
      <<: *ours
      branch: {pattern: 'agent/[\w-]+'}

  # A workflow runs with the repository's secrets, so a path that starts with a dot waits.
  - tool: "*create_or_update_file"
    policy:
      <<: *own_branch
      path: &plain_path {pattern: '\w[\w.-]*(/\w[\w.-]*)*', action: review}
      content: {output_scan: true}

  - tool: "*push_files"
    policy:
      <<: *own_branch
      files[*].path: *plain_path
      files[*].content: {output_scan: true}

  - tool: "*merge_pull_request"
    policy:
      <<: *ours
      require_human: true

  - tool: "*create_repository"
    policy:
      private: {enum: [true]}
      require_human: true

  # Not one of GitHub's tools: rename it to your agent's own.
  - tool: save_memory
    memory: write
