"""``--config``: a TOML file that gives the commands their defaults, through click's ``default_map``."""

import os
from typing import Any

import click

READ_FILES = ("model", "from", "history", "inventory", "sites", "catalog", "sds")
"""The options that name something to read. Those names are looked for from the file's own folder."""


def read_config(context: click.Context, _option: click.Parameter, path: str | None) -> None:
    """A key at the top serves every command with such an option, and one under ``[classify]`` only that."""
    if path is None:
        return
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            settings = tomllib.loads(file.read())
    except (OSError, ValueError) as error:
        raise click.BadParameter(f"{path} cannot be read as TOML: {error}") from error
    assert isinstance(context.command, click.Group)
    options = {name: _options(command) for name, command in context.command.commands.items()}
    context.default_map = defaults = {name: dict[str, Any]() for name in options}
    entries = [(options, key, value) for key, value in settings.items() if key not in options]
    for name in settings.keys() & options.keys():
        if not isinstance(settings[name], dict):
            raise click.BadParameter(f"{path}: {name} is a command; put its options under [{name}]")
        entries += [({name: options[name]}, key, value) for key, value in settings[name].items()]
    for commands, key, value in entries:
        flag = "--" + key.replace("_", "-")
        if not (found := {name: flags[flag] for name, flags in commands.items() if flag in flags}):
            whose = "no command has an" if commands is options else f"{min(commands)} has no"
            raise click.BadParameter(f"{path}: {whose} option {flag}")
        for name, option in found.items():
            texts = [_text(key, each, path) for each in (value if isinstance(value, list) else [value])]
            if isinstance(value, dict) or not (option.multiple or len(texts) == 1):
                raise click.BadParameter(f"{path}: {flag} of {name} takes one value")
            defaults[name][option.name or ""] = texts if option.multiple else texts[0]


def _options(command: click.Command) -> dict[str, click.Parameter]:
    return {flag: option for option in command.params for flag in option.opts}


def _text(key: str, value: Any, path: str) -> str:
    """Return a value as it would be typed. A URL, or the name of a shipped model, is in no folder."""
    beside = os.path.join(os.path.dirname(path), os.path.expanduser(str(value)))
    return beside if key in READ_FILES and os.path.exists(beside) else str(value)
