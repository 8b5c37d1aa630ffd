"""The `weakcore` command."""
