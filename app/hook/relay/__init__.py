"""The background process: it relays a hook's events to the store or a server, and brings notices back."""
