# Builds a merge request and compares it with the base commit's build. A job without OUTPUT is compared with the
# committed baseline instead. porchlight.toml holds the target, and SITE picks a named one.
porchlight-install:
  image: rust:1-bookworm
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    PORCHLIGHT_GIT: https://github.com/REPLACE_WITH/PORCHLIGHT_REPOSITORY
    # The program is cached under this name, so a tag or a commit serves better than a branch.
    PORCHLIGHT_REF: main
  cache:
    key: porchlight-$PORCHLIGHT_REF
    paths: [.porchlight/bin]
  script:
    - |
      if [ ! -x .porchlight/bin/porchlight ]; then
        source=$(mktemp -d)
        git init -q "$source"
        git -C "$source" fetch --depth 1 "$PORCHLIGHT_GIT" "$PORCHLIGHT_REF"
        git -C "$source" checkout -q FETCH_HEAD
        cargo install --locked --path "$source/gate" --root .porchlight
      fi
  artifacts:
    paths: [.porchlight/bin]
    expire_in: 1 day

.porchlight:
  needs: [porchlight-install]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_SUBMODULE_STRATEGY: recursive
  script:
    - |
      set --
      if [ -n "${SITE:-}" ]; then set -- --name "$SITE"; fi
      if [ -n "${OUTPUT:-}" ]; then
        # The first is set only when the pipeline runs on the merged result.
        commit=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
        base=$(mktemp -d)
        git fetch --depth 1 origin "$commit"
        git worktree add --detach "$base" "$commit"
        git -C "$base" submodule update --init --recursive
        env -C "$base" bash -ec "$BUILD"
        set -- "$@" --against "$base/$OUTPUT"
      fi
      bash -ec "$BUILD"
      .porchlight/bin/porchlight gate "$@" --also gitlab=.porchlight/code-quality.json \
        --also junit=.porchlight/junit.xml --also html=.porchlight/report.html
  artifacts:
    when: always
    paths: [.porchlight/report.html]
    reports:
      codequality: .porchlight/code-quality.json
      junit: .porchlight/junit.xml

# sites
porchlight:
  extends: .porchlight
  image: node:lts-bookworm
  variables:
    BUILD: npm ci && npm run build
    OUTPUT: dist
# end sites
