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
  - CHANGELOG.md
  - docs/batch.md
  - docs/caveats.md
  - docs/cluster.md
  - docs/commands.md
  - docs/contributing.md
  - docs/counting.md
  - docs/downstream.md
  - docs/embedding.md
  - docs/evaluation.md
  - docs/export.md
  - docs/findings.md
  - docs/formats.md
  - docs/install.md
  - docs/lexicons.md
  - docs/limits.md
  - docs/migrating.md
  - docs/performance.md
  - docs/pipeline.md
  - docs/python.md
  - docs/report.md
  - docs/results.md
  - docs/senses.md
  - docs/ste.md
  - docs/subwords.md
  - docs/text.md
  - docs/topics.md
  - docs/trends.md
  - docs/tutorial.md
  - docs/updating.md
  - docs/vocabulary.md
  - docs/wemap.md
  - docs/reference.md
  - experiments/README.md
  - experiments/tables/small.md
