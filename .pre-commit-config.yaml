# These are the tools of the `lint` extra, so their versions are CI's.
repos:
  - repo: local
    hooks:
      - { id: ruff-format, name: ruff format, entry: ruff format, language: system, types_or: [python, pyi] }
      - { id: ruff, name: ruff, entry: ruff check, language: system, types_or: [python, pyi] }
      - { id: clang-format, name: clang-format, entry: clang-format -i, language: system, types: [c++] }
