"""The `hypotheses` view and the commands agree on what is a finding."""

from support.probing import call


def sessions(name, count, ok):
    return [
        call("bash", step, ok=ok, session=f"{name}{number}") for number in range(count) for step in (0, 1)
    ]


def test_a_rate_that_returns_to_its_bound_is_no_finding_in_sql_either(embedded):
    name = embedded.add("tool-failure-rate", "--decide", "rate", "--bound", "0.5")

    def statuses():
        return embedded("show", name)["status"], *embedded.sql("SELECT status FROM hypotheses")[0]

    embedded.ingest(sessions("bad", 20, ok=False))
    assert statuses() == ("finding", "finding")
    embedded("replay")
    assert statuses() == ("finding", "finding")
    embedded.ingest(sessions("good", 20, ok=True))
    assert statuses() == ("active", "active")
