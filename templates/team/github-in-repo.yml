name: agentmem check

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      # Always from a URL: the name `agentmem` on PyPI is another project's.
      URL: ${{ vars.AGENTMEM_INSTALL_URL || '@INSTALL_URL@' }}
    steps:
      - name: Say what is missing
        if: env.URL == ''
        run: echo "::warning::The team's memory is not checked. Set the repository variable AGENTMEM_INSTALL_URL."
      - uses: actions/setup-python@v5
        if: env.URL != ''
        with:
          python-version: "3.12"
      - name: Install agentmem
        if: env.URL != ''
        run: pip install "agentmem-cli[code] @ $URL"
      - uses: actions/checkout@v4
        if: env.URL != ''
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Check the team's memory against this change
        if: env.URL != ''
        run: agentmem check --base "origin/$GITHUB_BASE_REF"
