"""The HTTP API. `server.create_app` builds it, and `routers.py` lists what it serves."""
