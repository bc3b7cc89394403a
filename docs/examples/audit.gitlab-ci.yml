# Add to .gitlab-ci.yml, and set PROVALUME_SOURCE below.
provalume:
  # It needs git, bash and ssh-keygen, which the slim images lack.
  image: python:3.12
  timeout: 20m
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    # A git URL or a path. The bare name is another project's.
    PROVALUME_SOURCE: git+https://example.com/provalume.git@COMMIT
    GIT_DEPTH: "0"
  script:
    - |
      case "$PROVALUME_SOURCE" in */*) ;; *) echo "PROVALUME_SOURCE must be a git URL or a path."; exit 2 ;; esac
      tools="$(mktemp -d)"
      python -I -m venv "$tools"
      "$tools/bin/pip" install "$PROVALUME_SOURCE"
    # A fork's pipeline clones the fork, but the ledger and the base are the target project's.
    - |
      if [ "${CI_MERGE_REQUEST_PROJECT_PATH:-$CI_PROJECT_PATH}" != "$CI_PROJECT_PATH" ]; then
        git remote set-url origin "${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}$CI_MERGE_REQUEST_PROJECT_PATH.git"
      fi
    # Install here whatever the checks in provalume.checks need.
    - |
      "$tools/bin/provalume" audit --remote origin --allow-empty --claims --run-checks --code-quality provalume-quality.json
  artifacts:
    when: always
    reports:
      codequality: provalume-quality.json
