"""Write static pages that play Morpion Solitaire and the AlphaZero agents."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", required=True, metavar="DIR", help="gets index.html and its files")
    agents = parser.add_mutually_exclusive_group()
    agents.add_argument("--agent", action="append", metavar="FILE", help="default: notebook 12's")
    agents.add_argument("--no-agents", action="store_true", help="Morpion Solitaire alone")
    add("--runtime", metavar="TGZ", help="onnxruntime-web; default: npm fetches it")


def main(options: Namespace) -> int:
    from ..alphazero import load_agent
    from ..web import export  # Late: they import torch.

    agents = [] if options.no_agents else options.agent and map(load_agent, options.agent)
    print(export.export_page(options.out, agents, options.runtime))
    return 0
