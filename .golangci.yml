version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [mosquitto]
    revive:
      rules:
        - name: exported
          arguments: [disable-checks-on-methods, disable-stuttering-check]
        - name: package-comments
        - name: var-naming
        - name: error-return
        - name: indent-error-flow
        - name: superfluous-else
        - name: receiver-naming
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
