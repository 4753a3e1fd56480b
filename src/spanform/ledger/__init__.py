"""The span rewrite: what is written, what is removed, and which tokens count."""
