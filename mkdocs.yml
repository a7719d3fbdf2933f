site_name: plackett
site_description: Scores with honest uncertainty from rankings, and what to compare next
theme:
  name: material
  font: false  # The manual asks no other host for anything.
  features: [navigation.sections]
extra_css: [manual.css]
markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
nav:
  - Tutorial: index.md
  - Your job:
      - An arena: arena.md
      - A sport: sport.md
      - A survey: survey.md
      - A crop trial: trial.md
      - An election: election.md
      - A loss: loss.md
  - Topics:
      - Input: input.md
      - Choosing a model: models.md
      - Uncertainty: uncertainty.md
      - Covariates and groups: covariates.md
      - Teams, effects and forecasts: effects.md
      - Scores over time: time.md
      - Raters who differ: raters.md
      - Planning a study: planning.md
      - Publishing: publishing.md
      - Plots and reports: reports.md
      - Losses and single cells: cells.md
      - Scale: scale.md
  - Reference:
      - API: api.md
      - Formats and limits: formats.md
      - Coming from other tools: migrating.md
      - Benchmarks: benchmarks.md
      - Example data: data.md
  - The project:
      - Architecture: architecture.md
      - Contributing: contributing.md
validation:
  links:
    anchors: warn
plugins:
  - search:
      separator: '[\s\-,:=()"`/]+'  # A full stop is kept, so that pk.fit is one word.
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options:
              warnings: false
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
