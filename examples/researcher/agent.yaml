# A researcher that plans, reads the web, and keeps notes for later sessions. With no key and no internet:
#   maitre run --config examples/researcher/agent.yaml "When does the last ferry leave for Skarvik?"
# For real research, name a model, remove `site`, and give `web` your SearXNG's URL or a BRAVE_API_KEY.
model: script/script.yaml

instructions: >
  Look in your notes first, then plan. Check a claim against a second page, and cite the pages that you read.
  Remember what you found.

codeMode: true

servers:
  web:
    builtin: web
    args: [--searxng, "http://127.0.0.1:${SITE_PORT:-8765}", --allow-host, 127.0.0.1]
    allow:
      - search
      - fetch: { url: "http://127.0.0.1:${SITE_PORT:-8765}/**" }
    default: ask
  memory:
    builtin: memory
    allow: [recall, remember]
    ask: [forget]
  plan:
    builtin: plan
  # Stands in for the web: three pages and a search engine, on this machine, for as long as the run lasts.
  site:
    command: node
    args: [./site.mjs, "${SITE_PORT:-8765}"]

limits: { turns: 20 }
