"""Files: photos, tables and documents in and out, written whole or not at all; and progress."""
