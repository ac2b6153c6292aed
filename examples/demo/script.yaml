- say: I will read the demo's config, and do a sum at the same time.
  call:
    - files__read_file: { path: agent.yaml }
    - calculator__calculate: { expression: "(17 + 4) * 2" }
- say: Now I will try something that the config denies.
  call:
    - files__delete: { path: agent.yaml }
- say: >-
    That was a scripted model, so these words are fixed. The read and the sum ran on real MCP servers,
    and the rule `deny: [delete]` refused the third call before it reached one.
