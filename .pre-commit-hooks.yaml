# No file names are passed: a changed .txt may be a requirements file or part of a fixture, and a
# change to a setup, table or schema can break files that did not change. Name corpora in `args`.
- id: cctr-check
  name: cctr --check
  description: List the errors and warnings of contract-test corpora, without running them.
  entry: cctr --check
  language: python
  pass_filenames: false
  always_run: true
