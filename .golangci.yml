version: "2"

run:
  build-tags: [long, deployment, sdks, browser]

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling # Close, Flush, Remove and printing
    rules:
      - linters: [staticcheck]
        text: unknown `embed` tag option # go-json-experiment has it

formatters:
  enable:
    - gofmt
