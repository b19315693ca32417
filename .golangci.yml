version: "2"
run:
  tests: true
  build-tags: [system, systemd, selinux, glance, fleet, hosts, browser]
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nolintlint
    - unconvert
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # ST1005 forbids capitals in errors; ours keep Puppet's wording, which scripts match.
      checks: [all, -ST1005, -ST1000, -ST1003, -QF1008]
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
