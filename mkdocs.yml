# `make docs` gathers the pages in build/manual, and writes the site to build/site.
site_name: jetools
docs_dir: build/manual
site_dir: build/site
theme:
  font: false
  features: [content.code.copy, navigation.sections]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }
markdown_extensions: [pymdownx.superfences, pymdownx.highlight, { toc: { permalink: true } }]
plugins:
  - offline
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            filters: ["!^_"]
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_toc_entry: false
            show_source: false
validation: { anchors: warn, omitted_files: warn, unrecognized_links: warn }
nav:
  - README.md
  - Starting:
      - docs/install.md
      - docs/tutorial.md
      - docs/pipeline.md
      - docs/python.md
      - docs/migrating.md
  - Text:
      - docs/text.md
      - docs/vocabulary.md
  - Word vectors:
      - docs/wemap.md
      - docs/subwords.md
      - docs/senses.md
      - docs/updating.md
      - docs/lexicons.md
      - docs/export.md
  - Topics:
      - docs/findings.md
      - docs/ste.md
      - docs/topics.md
      - docs/trends.md
      - docs/report.md
  - Search and items:
      - docs/search.md
      - docs/embedding.md
      - docs/items.md
  - Large jobs:
      - docs/batch.md
      - docs/counting.md
      - docs/cluster.md
  - Scores and figures:
      - docs/evaluation.md
      - docs/downstream.md
      - docs/results.md
      - docs/performance.md
      - docs/caveats.md
      - experiments/README.md
  - Reference:
      - docs/commands.md
      - docs/reference.md
      - docs/limits.md
      - docs/formats.md
      - CHANGELOG.md
      - docs/contributing.md
