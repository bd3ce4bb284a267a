- id: instructd-doctor
  name: instructd doctor
  description: Find the instructions that coding agents lose without a word. Needs instructd on the PATH.
  entry: instructd doctor
  language: system
  # Removing any file can leave a glob or an import with nothing to match.
  always_run: true
  pass_filenames: false
- id: instructd-sync
  name: instructd sync
  description: Check that every coding agent gets every instruction. Needs instructd on the PATH.
  entry: instructd sync --check
  language: system
  # Any file can be imported by an instruction file.
  always_run: true
  pass_filenames: false
