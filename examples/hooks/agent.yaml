# Three hooks, with a scripted model so that no key is needed. In a copy of this folder:
#   maitre run --config agent.yaml "Write add.mjs."
model: script/script.yaml

servers:
  files:
    builtin: filesystem
    allow: [read_file, write_file, edit_file]

hooks:
  beforeTool:
    - { match: "files__{write,edit}_file", run: node hooks/guard.mjs }
  afterTool:
    - { run: node hooks/audit.mjs }
  stop:
    - { run: sh hooks/tests-pass.sh, timeout: 5m }
