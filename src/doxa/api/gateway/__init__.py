"""`doxa guard`: an MCP server in front of another, which asks Doxa before each tool runs.

    client ── downstream ── calls ── upstream ── the guarded server
                              │
                             Doxa

The SDK is slow to import, so nothing imports these modules until the command runs.
"""
