"""Export a notebook as Markdown with its images."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("notebook", metavar="NOTEBOOK", help="number, name or file")
    add("--out", required=True, metavar="DIR", help="gets NAME.md and NAME_files")
    add("--no-code", action="store_true", help="leave out the code and its notices")
    add("--date", metavar="YYYY-MM-DD", help="for the front matter")
    add("--jekyll", action="store_true", help="write each $formula$ as $$formula$$")


def main(options: Namespace) -> int:
    from ..experiments.posts import export_post  # Late: nbconvert is slow to import.

    settings = {"code": not options.no_code, "date": options.date, "jekyll": options.jekyll}
    print(export_post(options.notebook, options.out, **settings))
    return 0
