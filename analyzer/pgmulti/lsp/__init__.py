"""The language server. Only `pgmulti lsp` imports it."""
