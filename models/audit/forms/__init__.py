"""The forms that a rule takes in English, one to a module."""
