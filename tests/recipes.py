"""The agents in docs/recipes.md, as a reader would save them."""

import re
from pathlib import Path

from tests.shared import ROOT

RECIPES_PAGE = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
RECIPES = {
    name: (code, re.findall(r"`(.*?)`", suggestions))
    for name, code, suggestions in re.findall(
        r"```python\n# (\w+)/agent.py\n(.*?)```\s*Try ([^\n]*)", RECIPES_PAGE, re.S
    )
}


def save_recipe(name):
    """Write the recipe to a directory. Return it, and the questions that the page suggests."""
    code, questions = RECIPES[name]
    Path(name).mkdir()
    Path(name, "agent.py").write_text(code, encoding="utf-8")
    return Path(name).resolve(), questions
