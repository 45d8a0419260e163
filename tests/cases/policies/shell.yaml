tools:
  - tool: exec_command
    policy:
      cmd:
        shell:
          reads: [{path_excludes: [.env, ~/.ssh]}]
          writes: [{path_within: $WORKSPACE}]
          rules:
            - {name: force_push, command: git push -f, message: Open a pull request.}
            - {name: download, code_from: curl}
  - tool: run_listed
    policy:
      cmd: {shell: {otherwise: deny, rules: [{name: looking, action: allow, command: [ls, git status|diff]}]}}
  - tool: [write_file, apply_patch]
    policy:
      path: {also: [file_path, input], path_within: $WORKSPACE, path_excludes: [.env*, .git/hooks, "!*.example"]}
  - tool: query
    policy:
      sql: {optional: true, not: {pattern: '.*drop table.*'}}
      database: {optional: true, not: {enum: [production]}}
      to: {optional: true, not: {domain_allowlist: rival.example}}
      owner: {optional: true, not: {enum: [boss@example.com]}}
      folder: {optional: true, not: {path_within: /etc}}
      account: {optional: true, not: {origin: "read_mail:$"}}
