"""Tool calls in OpenTelemetry traces and logs, from files or from the receiver."""
