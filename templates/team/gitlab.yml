agentmem-check:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    AGENTMEM_INSTALL_URL: "@INSTALL_URL@"
  script:
    # Always from a URL: the name `agentmem` on PyPI is another project's.
    - pip install "agentmem-cli @ ${AGENTMEM_INSTALL_URL:?set the project variable AGENTMEM_INSTALL_URL}"
    - git fetch origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - agentmem check --base FETCH_HEAD --author "$GITLAB_USER_LOGIN"
