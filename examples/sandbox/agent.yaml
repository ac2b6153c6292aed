# yaml-language-server: $schema=../../config/agent.schema.json
# Try it, with no model key:
#   maitre call --config examples/sandbox/agent.yaml notes__list_directory path=.
#   maitre call --config examples/sandbox/agent.yaml shell__run command='touch ~/outside'

servers:
  notes:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem@2026.8.31", .]
    # npx installs into its cache, and runs the server from there. This server gets a cache of its own:
    # with write access to ~/.npm, it could change what your other npx commands run outside any sandbox.
    env:
      npm_config_cache: ${HOME}/.cache/maitre/npx-notes
    sandbox:
      write: [., ~/.cache/maitre/npx-notes]
      hide: [.env, ~/.ssh, ~/.aws]
      # For the download. Once it has run, set this to false and put --offline before -y.
      network: true

  shell:
    builtin: shell
    default: allow
    sandbox: { write: [.], hide: [.env, ~/.ssh, ~/.aws], network: false }
