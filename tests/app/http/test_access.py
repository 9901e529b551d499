import pytest

from probanda.app.http.access import TOKEN_COOKIE
from probanda.app.wiring import wall_clock
from probanda.models.text.times import DAY
from support.serving import serving

OPEN = ("/healthz", "/livez", "/readyz")


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_loopback_needs_no_token_but_refuses_foreign_hosts_and_origins(embedded):
    with serving(embedded) as server:
        for status, headers in (
            (200, {}),
            (200, {"Origin": server.url, "Sec-Fetch-Site": "same-origin"}),
            (200, {"Host": "LOCALHOST:1234"}),
            (200, {"Host": "[::1]"}),
            (403, {"Host": "rebound.example"}),
            (403, {"Host": "localhost.rebound.example"}),
            (403, {"Host": "127.0.0.1:80@rebound.example"}),
            (403, {"Origin": "https://page.example"}),
            (403, {"Origin": "http://127.0.0.1:1"}),
            (403, {"Origin": "null"}),
            (403, {"Sec-Fetch-Site": "cross-site"}),
            (401, {"X-Forwarded-For": "127.0.0.1"}),
            (401, bearer("wrong")),
            (401, {"Authorization": "Basic eDp5"}),
        ):
            assert server.get("/v1/tools", headers=headers).status_code == status, headers
            assert server.post("/v1/events", json=[], headers=headers).status_code == status, headers


def test_every_route_of_the_api_needs_a_token_with_its_scope(embedded):
    publishing = {"/v1/events", "/v1/notices/delivered", "/v1/traces", "/v1/logs", "/v1/metrics"}
    publishing.add("/v1/trials/assignments")
    with serving(embedded, require_tokens=True) as server:
        holders = {scope: server.bearer(scope) for scope in ("publish", "read", "review")}
        paths = server.json("GET", "/openapi.json")["paths"]
        routes = [(method, path) for path in paths for method in paths[path] if path not in OPEN]
        assert len(routes) > 15
        for method, path in routes:
            reads = method == "get" or path == "/v1/backtest"
            wanted = "read" if reads else "publish" if path in publishing else "review"
            assert server.request(method, path).status_code == 401, path
            for scope, headers in holders.items():
                status = server.request(method, path, headers=headers).status_code
                assert (status in (401, 403)) == (scope != wanted), (method, path, scope)
        assert server.json("GET", "/healthz") == {"ok": True, "problems": []}


def test_with_tokens_any_host_is_served_but_no_foreign_page(embedded):
    with serving(embedded, require_tokens=True) as server:
        headers = {"Cookie": f"{TOKEN_COOKIE}={server.token()}", "Host": "probanda.example"}
        for origin, status in (("https://probanda.example", 200), ("https://page.example", 403)):
            assert server.post("/v1/events", headers={**headers, "Origin": origin}).status_code == status


def test_a_token_is_stored_hashed_survives_a_replay_and_stops_when_revoked(store):
    made = store("token", "create", "--scope", "read,review", "--name", "ci")
    secret = made.pop("token")
    assert secret[-64:] not in repr(store.sql("SELECT * FROM tokens"))
    store("replay")
    store("replay", "--verify")
    assert store("token", "list") == [made]
    with serving(store, require_tokens=True) as server:
        assert server.get("/v1/tools", headers=bearer(secret)).status_code == 200
        assert server.get("/v1/tools", headers=bearer(secret[:-64] + "0" * 64)).status_code == 401
        assert store("token", "revoke", made["id"])["state"] == "revoked"
        store("replay")
        assert server.get("/v1/tools", headers=bearer(secret)).status_code == 401


def test_a_token_expires(embedded):
    secret, now = embedded.run("token", "create", "--expires", "2d").out.strip(), [wall_clock() + DAY]
    with serving(embedded, require_tokens=True, clock=lambda: now[0]) as server:
        assert server.get("/v1/tools", headers=bearer(secret)).status_code == 200
        now[0] += DAY
        assert server.get("/v1/tools", headers=bearer(secret)).status_code == 401


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("create", "--scope", "admin"), "publish, read, review"),
        (("create", "--agent", ""), "agent: expected 1 to 200"),
        (("create", "--expires", "soon"), "a span such as"),
        (("create", "--expires", "999999999999w"), "up to 36500d"),
        (("revoke", "nothing"), "there is no token"),
    ],
)
def test_a_bad_token_command_names_its_cause(embedded, arguments, cause):
    assert cause in embedded.error("token", *arguments)
    assert embedded("token", "list") == []
