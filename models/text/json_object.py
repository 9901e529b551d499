"""The type of a JSON object. It stands alone, as a hook cannot afford the imports of its neighbours."""

from ..light_typing import Any

Json = dict[str, Any]
