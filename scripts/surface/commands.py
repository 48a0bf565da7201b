"""The command line's surface: each command, with its arguments and flags."""

from agentmem_cli.cli.command_table import command_line


def describe():
    return dict(_commands("agentmem", command_line()))


def _commands(name, command):
    yield name, _parameters(command)
    for verb in command.list_commands(None) if hasattr(command, "commands") else []:
        yield from _commands(f"{name} {verb}", command.get_command(None, verb))


def _parameters(command):
    """Arguments go by their position, since their names are never typed."""
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    described = {}
    for position, argument in enumerate(arguments, 1):
        described[f"argument {position}"] = _traits("value", argument.nargs != 1, argument.required)
    for option in command.params:
        if option not in arguments:
            for flag in option.opts + option.secondary_opts:
                described[flag] = _traits("switch" if option.is_flag else "value", option.multiple, option.required)
    return described


def _traits(takes, is_repeatable, is_required):
    traits = {takes: True, "repeatable": is_repeatable, "required": is_required}
    return " ".join(trait for trait, applies in traits.items() if applies)


def breaks(recorded):
    return call_breaks(recorded, describe())


def call_breaks(recorded, today):
    """The recorded calls that would be refused today. Both are parameters by the command or tool that takes them."""
    for command, before in recorded.items():
        if command not in today:
            yield f"`{command}` is gone"
        else:
            yield from (f"`{command}`: {problem}" for problem in _parameter_breaks(before, today[command]))


def _parameter_breaks(before, after):
    for name, traits in before.items():
        needed = set(traits.split()) - {"required"}
        if not needed <= set(after.get(name, "").split()):
            yield f"{name} was a {traits}, and is now {after.get(name, 'gone')}"
    for name, traits in after.items():
        if "required" in traits and "required" not in before.get(name, ""):
            yield f"{name} has become required"
