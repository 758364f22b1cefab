site_name: schotten-totten-rl
use_directory_urls: false # So that the site can be read from disk.
theme:
  name: readthedocs
  highlightjs: false
strict: true
validation:
  anchors: warn
  omitted_files: warn

nav:
  - index.md
  - Guides:
      - guides/train.md
      - guides/benchmark.md
      - guides/balance.md
      - guides/search.md
  - results.md
  - methods.md
  - Reference:
      - rules.md
      - formats.md
      - environments.md
      - agents.md
      - features.md
      - training.md
      - benchmarking.md
      - studies.md
      - playing.md
      - ecosystem.md
      - scientiae.md
      - architecture.md
  - API:
      - api/st_env.md
      - api/environments.md
      - api/st_agents.md
      - api/st_train.md
      - api/settings.md

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents, train]
          options:
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
