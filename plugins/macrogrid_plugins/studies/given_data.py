"""For studies that shape the data that the user gives them."""

from typing import Any

import macrogrid as mg


def parts_of(given: dict[str, Any], what_to_give: str) -> list[Any]:
    """The files or sources under `data`. Without any, `what_to_give` is the error."""
    if "data" not in given:
        raise mg.MacrogridError(what_to_give)
    data = given["data"]
    return list(data) if isinstance(data, list | tuple) else [data]
