"""Training, tagging, parsing, scoring and inspecting one run."""
