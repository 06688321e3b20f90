"""Prints pip constraints that hold each dependency at the lowest version that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
extras = [needs for extra, needs in project["optional-dependencies"].items() if extra not in ("test", "bench")]
for requirement in (each for needs in [project["dependencies"], *extras] for each in needs):
    if bound := re.match(r"([\w.-]+)(?:\[.*\])?\s*>=\s*([\w.]+)", requirement):
        print(f"{bound[1]}=={bound[2]}")
    elif not requirement.startswith(project["name"]):
        raise SystemExit(f"pyproject.toml states no lower bound for {requirement}")
