"""Text as flat integer arrays: reading it, writing it back and describing its spelling."""
