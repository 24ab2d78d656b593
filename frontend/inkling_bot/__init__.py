"""Search from a chat. `conversation` knows no platform, `desk` guards it, and the adapters only translate."""
