site_name: plackett
site_description: Scores with honest uncertainty from rankings, and what to compare next
theme:
  name: readthedocs
  highlightjs: false
nav:
  - Tutorial: index.md
  - Input: input.md
  - Choosing a model: models.md
  - Uncertainty: uncertainty.md
  - Covariates and groups: covariates.md
  - Teams, effects and forecasts: effects.md
  - Raters who differ: raters.md
  - Scores that change over time: time.md
  - Planning a study: planning.md
  - Plots and reports: reports.md
  - Cells: cells.md
  - Scale: scale.md
  - Benchmarks: benchmarks.md
  - Coming from other tools: migrating.md
  - API: api.md
  - Formats and limits: formats.md
  - Architecture: architecture.md
  - Contributing: contributing.md
validation:
  links:
    anchors: warn
plugins:
  - search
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
