version: "2"

run:
  build-tags: [interop]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        sdk:
          files: ["**/sdk/**"]
          list-mode: lax
          allow: [github.com/prime-mcp/prime/sdk]
          deny:
            - {pkg: github.com/prime-mcp/prime, desc: the sdk stands alone}
        plugins:
          files: ["**/plugins/**", "!**/plugins/builtin/**", "!$test"]
          list-mode: lax
          allow: [github.com/prime-mcp/prime/sdk]
          deny:
            - {pkg: github.com/prime-mcp/prime, desc: a built-in plugin has only what a third party has}
        builtin:
          files: ["**/plugins/builtin/**", "!$test"]
          list-mode: lax
          allow: [github.com/prime-mcp/prime/sdk, github.com/prime-mcp/prime/plugins]
          deny:
            - {pkg: github.com/prime-mcp/prime, desc: builtin only lists the plugins}
        catalog-data:
          files: ["**/catalog-data/**", "!$test"]
          deny:
            - {pkg: github.com/prime-mcp/prime, desc: the catalog is data}
        host:
          files: ["**/host/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/prime-mcp/prime/catalog-data
            - github.com/prime-mcp/prime/host
            - github.com/prime-mcp/prime/internal/base
            - github.com/prime-mcp/prime/sdk
          deny:
            - {pkg: github.com/prime-mcp/prime, desc: the host knows no plugin and no front end}
        base:
          files: ["**/internal/base/**", "!$test"]
          list-mode: lax
          allow: [github.com/prime-mcp/prime/internal/base]
          deny:
            - {pkg: github.com/prime-mcp/prime, desc: base holds only leaves}
        front-ends:
          files: ["**/internal/frontend/**", "!$test"]
          deny:
            - {pkg: github.com/prime-mcp/prime/internal/testkit, desc: the test kit never ships}
            - {pkg: github.com/prime-mcp/prime/plugins, desc: front ends go through the host}
            - {pkg: github.com/prime-mcp/prime/catalog-data, desc: front ends go through the host}
            - {pkg: github.com/prime-mcp/prime/sdk, desc: front ends go through the host}

formatters:
  enable: [gofmt]
