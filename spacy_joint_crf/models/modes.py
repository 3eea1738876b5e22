"""Which of its two scorers a model has."""

from typing import Literal, get_args

from thinc.api import Model

Mode = Literal["joint", "discrete", "neural"]


def check_mode(mode: Mode, tok2vec: Model | None, **templates: list[str]) -> None:
    """Raise an error unless the mode has its scorers. `templates` are the options it needs."""
    if mode not in get_args(Mode):
        raise ValueError(f"The mode must be one of {', '.join(get_args(Mode))}, not {mode!r}.")
    if mode != "discrete" and tok2vec is None:
        raise ValueError(f'The mode "{mode}" needs a tok2vec. Add one, or set mode = "discrete".')
    for option, given in templates.items():
        if mode != "neural" and not given:
            raise ValueError(f'The mode "{mode}" needs {option}. Add some, or set mode = "neural".')
