import hashlib

from probanda.models.text.digests import fingerprint, sha256


def test_digests_are_those_that_stores_hold():
    assert fingerprint("é\ud800", 12) == hashlib.blake2b("é?".encode(), digest_size=12).hexdigest()
    assert fingerprint(b"a") == hashlib.blake2b(b"a", digest_size=8).hexdigest()
    assert sha256("é") == hashlib.sha256("é".encode()).hexdigest()
