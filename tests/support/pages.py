"""Reads a page of the dashboard without a browser."""

from support.browsing import Markup
from support.stores import eventually


def settled(server, address):
    """The page, once every result that it gets from the background is the latest."""

    def read():
        reply = server.get(address)
        assert reply.status_code == 200, Markup(reply.text).text
        page = Markup(reply.text)
        return not any(own.get("data-from", "").startswith("?") for _, own in page.elements) and page

    return eventually(read, what=f"the results for {address}")
