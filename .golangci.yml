version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [errorlint, misspell, nolintlint, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: ["(hash.Hash64).Write"]
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [color]
    staticcheck:
      checks: [all]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
