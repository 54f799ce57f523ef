# The hooks run the tools of the active environment: `pip install -e ".[test]" --group dev`.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types: [python]
      - id: cython-lint
        name: cython-lint
        entry: cython-lint
        language: system
        files: \.pxd$
      - id: mypy
        name: mypy
        entry: mypy --strict src
        language: system
        files: ^src/.*\.py$
        pass_filenames: false
