# The demo needs no key and no network. Its model is a script; its servers and rules are real.
model: script/script.yaml

servers:
  files:
    builtin: filesystem
    args: [.]
    deny: [delete]
  calculator:
    builtin: calculator
