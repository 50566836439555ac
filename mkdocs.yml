site_name: gridwalk
site_description: Exact, very fast search on grids
strict: true
# The site can then be opened from a folder, though its search needs a server.
use_directory_urls: false
theme:
  font: false
  logo: icon.svg
  favicon: icon.svg
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      primary: black
      accent: deep orange
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: black
      accent: deep orange

docs_dir: build/pages
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            # A named tuple has no signature that griffe can see. A test checks all parameters.
            docstring_options: { warn_unknown_params: false }
            docstring_section_style: list
            docstring_style: numpy
            filters: ["!^_", "^__contains__$", "^__getitem__$"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Gallery: gallery.md
  - Guides:
      - Real ground:
          - guides/hike.md
          - guides/access.md
          - guides/openstreetmap.md
          - guides/qgis.md
          - guides/friction.md
          - guides/sites.md
          - guides/patches.md
      - Puzzles and games:
          - guides/cookbook.md
          - guides/games.md
      - migrating.md
  - Manual:
      - Basics: [conventions.md, commands.md, viewer.md, formats.md, pictures.md]
      - Real ground: [terrain.md, maps.md, roads.md, accuracy.md, vectors.md, planning.md, large.md, batches.md]
      - Puzzles and games: [tiles.md, beams.md, hills.md, walker.md, astar.md]
      - The project: [limits.md, performance.md, architecture.md, contributing.md, CHANGELOG.md]
  - Reference:
      - reference/commands.md
      - reference/terrain.md
      - reference/planning.md
      - reference/puzzles.md
      - reference/basics.md
