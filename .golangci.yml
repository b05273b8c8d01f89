version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [cancelled]
    depguard:
      rules:
        echo:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/httpapi/**", "!**/internal/console/**", "!$test"]
          deny:
            - { pkg: github.com/labstack/echo, desc: only httpapi and console speak Echo }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [nearby]
