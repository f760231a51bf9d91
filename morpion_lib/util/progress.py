"""Progress bars that suit terminals, JupyterLab and headless runs alike. Internal."""

from tqdm import tqdm


def progress_bar(
    label: str, total: float | None, unit: str, done: int = 0, show: bool = True
) -> tqdm:
    # Rare updates, and none for quick work: each one is a message to a notebook's kernel client.
    return tqdm(
        desc=label,
        total=total,
        initial=done,
        unit=unit,
        unit_scale=True,
        disable=not show,
        mininterval=2,
        miniters=0,
        delay=2,
        leave=False,
    )
