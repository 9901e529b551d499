"""A small history with something for every page and every view, and a reader of pages."""

from html.parser import HTMLParser

from probanda.app.services.hypotheses import lifecycle
from probanda.app.services.notices import reflection
from probanda.models.simulation import Fleet, events
from support.probing import call, event

STATEMENT = '<script>window.injected = 1</script> I "re-read" <b>files</b> & {{ 7 * 7 }}'
TOOL = '<img src=x onerror="window.injected = 1">'
PATH = "/repo/</code><svg onload='window.injected = 1'>.py"
SESSION = "one/two?three#four&<i>"


def marked_up_history(agent="a"):
    """Two bursts: a planned one with a failure, and then seven reads of one file."""
    own = {"agent": agent, "session": SESSION}
    return [
        call("todo_write", 0, **own),
        call(TOOL, 1, ok=False, error="<h1>no</h1>", **own),
        *(call("read", 200 + step, file_path=PATH, id=f"read {step}", **own) for step in range(7)),
        call("ask_user_question", 210, **own),
        event("session_end", 210, **own),
    ]


def study(agent="a", values=(10, 12, 7, None, 8), name="Build time"):
    about = {"study": f"of-{agent}", "name": name, "metric": "time", "unit": "s", "direction": "lower"}
    statuses = "kept", "discarded", "kept", "crashed", "discarded"
    return [
        event("experiment", run, agent=agent, step="log", index=run, value=value, status=status, **about)
        for run, (value, status) in enumerate(zip(values, statuses, strict=False), 1)
    ]


def fill(store, clock):
    """The same in any store, as the clock is given and nothing random is added."""
    store.ingest(
        [
            *events(Fleet(agents=2, sessions=15, redundant_read_rate=0.4, failure_rate=0.55)),
            *marked_up_history(),
            *study(),
        ]
    )
    with store.open(clock=clock) as app:
        lifecycle.add_starters(app)
        lifecycle.review(app, "rereads", "confirm", rule="Read once.", workspace=store.folder, by="test")
        reflection.trigger(app, "a")


def send(server, path, headers=None, **fields):
    """A form, as one of the dashboard's own pages would post it."""
    return server.post(path, data=fields, headers={"origin": server.url, **(headers or {})})


class Markup(HTMLParser):
    """What a browser would make of a page: its elements and its text."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._text = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self._text.append(data)

    @property
    def text(self):
        return " ".join("".join(self._text).split())

    def links(self, start="", **attributes):
        return [
            own["href"]
            for tag, own in self.elements
            if tag == "a" and own["href"].startswith(start) and attributes.items() <= own.items()
        ]
