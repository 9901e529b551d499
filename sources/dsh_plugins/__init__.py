"""The files that the DSH self-test, ask-evidence and reflection plugins leave behind."""
