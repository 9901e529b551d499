from probanda.models.backoff import pause_after


def test_the_pause_doubles_up_to_the_longest():
    assert [pause_after(failures, 0.5, 3) for failures in (1, 2, 3, 4, 10**6)] == [0.5, 1, 2, 3, 3]
