"""What `auto` makes of the file names in public workflows and model lists."""

import common

from support.file_names import IN_WORKFLOWS, ROWS, auto

common.table("Named in", "Cases", "Right", "Asks", "Warns", "Silently wrong")
for title, rows in (("workflows", IN_WORKFLOWS), ("model lists", [row for row in ROWS if row not in IN_WORKFLOWS])):
    verdicts = [auto(row)[1] for row in rows]
    common.row(title, len(rows), *map(verdicts.count, ("right", "asks", "warns", "wrong")))

common.table("Model", "LoRAs", "`auto`", "Verdict", "Source", "Held out")
for row in ROWS:
    loras = ", ".join(f"`{name}`" for name in row["loras"].split(";") if name)
    common.row(f"`{row['model']}`", loras, *auto(row), row["source"], row["held_out"])
