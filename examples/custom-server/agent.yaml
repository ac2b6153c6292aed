# yaml-language-server: $schema=../../config/agent.schema.json
# A server of your own. Outside this repository it needs: npm install @modelcontextprotocol/server zod
# Try it in this folder, with no key:
#   maitre run --config agent.yaml -m script/script.yaml "Roll two dice."
servers:
  dice:
    command: node
    args: [./dice.mjs]
