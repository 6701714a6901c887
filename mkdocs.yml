site_name: Tablanette
site_description: A reinforcement-learning environment and trainer for Tablić and Tablanette
strict: true
use_directory_urls: false  # so that site/index.html works without a server

theme:
  name: readthedocs
  highlightjs: false  # it would come from a CDN; Pygments colours the code instead
  navigation_depth: 2
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 4
            show_root_heading: true  # or a function has no signature
            show_root_full_path: false
            line_length: 100
            show_source: false
            show_bases: false
            show_if_no_docstring: true
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            show_labels: false
            show_attribute_values: false
            members_order: source
            filters: ["!^_", "!^model_config$"]

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/train-an-agent.md
      - tutorials/benchmark-a-strategy.md
      - tutorials/self-play-experiment.md
      - tutorials/measure-exploitability.md
  - Guides:
      - training.md
      - self-play.md
      - exploitability.md
      - evaluation.md
      - studies.md
      - players.md
      - extending.md
      - other-libraries.md
      - playing.md
  - Reference:
      - rules.md
      - environment.md
      - python.md
      - settings.md
      - formats.md
      - results.md
      - api.md
  - How it works:
      - champion.md
      - architecture.md
