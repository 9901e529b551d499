"""Short names for long values. Ids and file names are stored, so what these return must never change."""


def fingerprint(value: str | bytes, size: int = 8) -> str:
    """`size` bytes of BLAKE2b, in hexadecimal."""
    from hashlib import blake2b  # Not at the top, as a hook would pay for loading OpenSSL.

    return blake2b(_as_bytes(value), digest_size=size).hexdigest()


def key_digest(key: str) -> str:
    """The stored form of an event's `key`. A digest is its own, so an event can be read many times."""
    digits = key.removeprefix("digest:")
    is_digest = digits != key and len(digits) == 32 and not digits.strip("0123456789abcdef")
    return key if is_digest else f"digest:{fingerprint(key, 16)}"


def sha256(value: str | bytes) -> str:
    """For the stored ids that were made with it. Anything new takes a `fingerprint`."""
    return _SHA256(_as_bytes(value)).hexdigest()


def _as_bytes(value: str | bytes) -> bytes:
    return value.encode(errors="replace") if isinstance(value, str) else value


def _sha256_module() -> str:
    """CPython's own gives the same digest as hashlib, without OpenSSL."""
    for name in ("_sha2", "_sha256"):
        try:
            return __import__(name).__name__
        except ImportError:
            pass
    return "hashlib"


_SHA256 = __import__(_sha256_module()).sha256
