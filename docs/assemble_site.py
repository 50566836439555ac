"""Gather the pages that Zensical builds: the manual, the README, and the commands' help."""

import html
import inspect
import shutil
from pathlib import Path

import click

from gridwalk.cli.main import gridwalk

ROOT = Path(__file__).parents[1]
PAGES = ROOT / "build/pages"
MARKER = "<!-- The site lists the commands here. -->"


def assemble():
    shutil.rmtree(PAGES, ignore_errors=True)
    shutil.copytree(ROOT / "docs", PAGES, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    shutil.copy(ROOT / "README.md", PAGES / "index.md")
    shutil.copy(ROOT / "CHANGELOG.md", PAGES)
    shutil.copy(ROOT / "src/gridwalk/viewer/static/icon.svg", PAGES)
    for page in PAGES.rglob("*.md"):
        text = page.read_text("utf-8").replace("](docs/", "](")
        # The examples are sessions at Python's prompt, which have a lexer of their own.
        text = text.replace("```python\n>>>", "```pycon\n>>>").replace("\n\n```\n", "\n```\n")
        page.write_text(text.replace(MARKER, "\n".join(describe_commands())), "utf-8")


def describe_commands():
    for name, command in gridwalk.commands.items():
        context = click.Context(command, info_name=f"gridwalk {name}")
        yield f"## {name}\n\n```text\n{command.get_usage(context).removeprefix('Usage: ')}\n```\n"
        yield html.escape(inspect.cleandoc(command.help), quote=False) + "\n"
        if command.epilog:
            yield f"```sh\n{command.epilog.splitlines()[-1].strip()}\n```\n"
        for title, records in command.groups(context).items():
            if title != "Help":
                yield f"| {title} | |\n|---|---|"
                for flag, text in records:
                    text = html.escape(text).replace("[", "&#91;").replace("|", "&#124;")
                    yield f"| `{flag}` | {text} |"
                yield ""


if __name__ == "__main__":
    assemble()
