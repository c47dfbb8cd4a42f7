"""For launchers that take a module: `accelerate launch -m scenemate.models.cli train …`."""

from . import main

main()
