"""The pictures of the demo and the templates. docs/nodes.md says where each is from."""

from pathlib import Path

FOLDER = Path(__file__).parent
