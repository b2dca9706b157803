"""The MCP servers that config.toml names, as sources of tools."""
