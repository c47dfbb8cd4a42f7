"""The library's file, and how photos get into it."""
