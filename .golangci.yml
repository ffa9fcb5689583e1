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
        system:
          files: ["$all", "!$test", "!**/internal/base/system/**", "!**/internal/testkit/**", "!**/internal/e2e/**"]
          deny:
            - {pkg: syscall, desc: only internal/base/system makes system calls}
            - {pkg: golang.org/x/sys, desc: only internal/base/system makes system calls}
            - {pkg: os/signal, desc: only internal/base/system knows signals}
        sdk:
          files: ["**/sdk/**", "**/internal/contract/**"]
          list-mode: lax
          allow: [github.com/prime-mcp/prime/sdk, github.com/prime-mcp/prime/internal/base, github.com/prime-mcp/prime/internal/contract]
          deny:
            - {pkg: github.com/prime-mcp/prime, desc: the two ends of the plugin contract know no host and no plugin}
        plugins:
          files: ["**/plugins/**", "!**/plugins/builtin/**", "!$test"]
          list-mode: lax
          allow: [github.com/prime-mcp/prime/sdk, github.com/prime-mcp/prime/internal/base]
          deny:
            - {pkg: github.com/prime-mcp/prime, desc: a built-in plugin reaches the host only as a third party does}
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
            - github.com/prime-mcp/prime/internal/contract/launch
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
            - {pkg: github.com/prime-mcp/prime/internal/contract, desc: front ends go through the host}

formatters:
  enable: [gofmt]
