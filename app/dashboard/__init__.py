"""The dashboard: server-rendered pages over the projections, and the report to share."""
