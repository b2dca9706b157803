"""The OpenAI API and MCP, over one mind."""
