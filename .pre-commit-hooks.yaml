- id: agentmem-check
  name: agentmem check
  description: Check the team's memory, and that the files which are generated from it are up to date.
  entry: agentmem check --staged
  language: python
  pass_filenames: false
  always_run: true
