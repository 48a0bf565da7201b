name: agentmem check

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Always from a URL: the name `agentmem` on PyPI is another project's.
      - name: Install agentmem
        env:
          URL: ${{ vars.AGENTMEM_INSTALL_URL || '@INSTALL_URL@' }}
        run: pip install "agentmem-cli @ ${URL:?set the repository variable AGENTMEM_INSTALL_URL}"
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Check the proposal
        env:
          AUTHOR: ${{ github.event.pull_request.user.login }}
        run: agentmem check --base "origin/$GITHUB_BASE_REF" --author "$AUTHOR"
