"""What `auto` makes of the file names in public workflows and model lists."""

import common

from support.file_names import ROWS, auto

common.table("Model", "LoRAs", "`auto`", "Verdict", "Gathered", "Source")
for row in ROWS:
    loras = ", ".join(f"`{name}`" for name in row["loras"].split(";") if name)
    common.row(f"`{row['model']}`", loras, *auto(row), row["gathered"], row["source"])
