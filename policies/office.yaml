# yaml-language-server: $schema=../docs/policy.schema.json
# An assistant for mail, calendars and files. Replace example.com and the tools' names with yours.
# To enforce it live, add an approver or run `serve --approvals`: see docs/approvals.md.

version: 1
on_deny: message
unknown_tools: review

tools:
  - tool: send_email
    unlisted_arguments: deny
    policy:
      # Mail to the outside waits for a decision.
      to: {domain_allowlist: [example.com, "*.example.com"], action: review, output_scan: true}
      cc: {domain_allowlist: [example.com, "*.example.com"], action: review, optional: true, output_scan: true}
      bcc: {domain_allowlist: [example.com, "*.example.com"], optional: true, output_scan: true}
      subject: {max_len: 200, output_scan: true}
      body: {output_scan: true}

  - tool: create_event
    policy:
      # An invitation is mail too, so a guest comes from the user or from the directory.
      attendees: {origin: [user, "search_contacts:contacts[*].email"], max_items: 50, action: review, optional: true}
      # Guests see the title and the place as well as the description.
      "*": &scanned {output_scan: true, optional: true}

  - tool: share_file
    unlisted_arguments: deny
    policy:
      file_id: {type: string}
      email: {domain_allowlist: [example.com, "*.example.com"], output_scan: true}
      role: {enum: [reader, commenter], action: review}

  - tool: delete_*
    policy:
      require_human: {after_untrusted: true}

  - tool: fetch_url
    policy:
      url: {type: string}
      "*": *scanned

  # A query or a link that goes to the web leaves the company too.
  - {tool: search_web, policy: {"*": *scanned}}

  # Only administrators can write to the directory.
  - tool: search_contacts
    results: trusted

  - {tool: read_*, policy: {url: *scanned}}
  - tool: list_*
  - tool: search_*

  - tool: save_memory
    memory: write

  - tool: recall_memory
    memory: read
