version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point down: back ends know frame and never each other, and the connector knows no back end.
    depguard:
      rules:
        frame:
          list-mode: lax
          files: ["**/frame/**", "!$test"]
          allow: [github.com/graphferry/graphferry/frame]
          deny:
            - { pkg: github.com/graphferry/graphferry/, desc: frame is the bottom layer }
        above-frame:
          list-mode: lax
          files:
            - "**/connector/**"
            - "**/model/**"
            - "**/internal/cypher/**"
            - "**/neo4jsrc/**"
            - "**/odbcsrc/**"
            - "**/xgtclient/**"
            - "**/store/**"
            - "**/filesrc/**"
            - "**/kafkasrc/**"
            - "!$test"
          deny:
            - { pkg: github.com/graphferry/graphferry/connector, desc: back ends know only frame }
            - { pkg: github.com/graphferry/graphferry/neo4jsrc$, desc: only internal/endpoint knows the back ends }
            - { pkg: github.com/graphferry/graphferry/odbcsrc$, desc: only internal/endpoint knows the back ends }
            - { pkg: github.com/graphferry/graphferry/xgtclient$, desc: only internal/endpoint knows the back ends }
            - { pkg: github.com/graphferry/graphferry/store$, desc: only internal/endpoint knows the back ends }
            - { pkg: github.com/graphferry/graphferry/filesrc$, desc: only internal/endpoint knows the back ends }
            - { pkg: github.com/graphferry/graphferry/kafkasrc$, desc: only internal/endpoint knows the back ends }
            - { pkg: github.com/graphferry/graphferry/stream, desc: imports point down }
            - { pkg: github.com/graphferry/graphferry/internal/endpoint, desc: imports point down }
            - { pkg: github.com/graphferry/graphferry/internal/server, desc: imports point down }
            - { pkg: github.com/graphferry/graphferry/internal/cluster, desc: imports point down }
            - { pkg: github.com/graphferry/graphferry/internal/cli, desc: imports point down }
  exclusions:
    presets: [comments, std-error-handling]
    rules:
      - { path: store/internal/duck/arrow\.go, text: dupSubExpr } # in the pointer checks that cgo writes

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/graphferry/graphferry]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
