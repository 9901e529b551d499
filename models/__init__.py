"""Events and rules. Everything here is pure: no I/O and no clock."""
