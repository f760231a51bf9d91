"""A real JupyterLab of our own on the loopback address, and headless browsers."""

import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = int(os.environ.get("MORPION_PATIENCE", 180))  # Seconds. A click may have to compile.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PROGRAMS = {
    # The headless shell comes first, since it takes half the time of the whole browser.
    "chromium": ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false"},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextmanager
def launched(kind):
    if not (program := next(filter(None, map(shutil.which, PROGRAMS[kind])), None)):
        pytest.skip(f"no {kind} on the PATH")
    expect.set_options(timeout=1000 * PATIENCE)
    options = {"args": QUIET} if kind == "chromium" else {"channel": "moz-firefox"}
    with sync_playwright() as playwright:
        yield getattr(playwright, kind).launch(executable_path=program, **options)


@contextmanager
def jupyter_lab(folder):
    """Yields a function that opens a notebook in `folder` and gives its `Notebook`."""
    own, token = folder / ".jupyter", uuid.uuid4().hex
    for name, settings in SETTINGS.items():
        path = own / "lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(settings))
    places = {f"JUPYTER_{name}_DIR": str(own) for name in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--port=0"]
    command += ["--ip=127.0.0.1", f"--IdentityProvider.token={token}", "--expose-app-in-browser"]
    command += ["--LabApp.extension_manager=readonly", "--log-level=ERROR"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen(command, cwd=folder, env=os.environ | places) as server:
        try:
            deadline = time.monotonic() + PATIENCE
            while not list(own.glob("jpserver-*.html")):  # Written after the JSON.
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            url = json.loads(next(own.glob("jpserver-*.json")).read_text())["url"]
            with launched("chromium") as browser:

                def opened(name):
                    page = browser.new_page(viewport={"width": 1280, "height": 720})
                    page.set_default_timeout(1000 * PATIENCE)
                    page.goto(f"{url}lab/tree/{name}?reset&token={token}")
                    return Notebook(page)

                yield opened
        finally:
            server.terminate()


def write_notebook(path, *sources):
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, path)


class Notebook:
    def __init__(self, page):
        self.page, self.errors = page, []
        page.on("pageerror", lambda error: self.errors.append(error))
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )

    def command(self, name, **arguments):
        script = "([name, options]) => jupyterapp.commands.execute(name, options).then(() => {})"
        self.page.evaluate(script, [name, arguments])

    def run_in_first_cell(self, code):
        script = """code => {
            const notebook = jupyterapp.shell.currentWidget.content;
            notebook.activeCellIndex = 0;
            notebook.activeCell.model.sharedModel.setSource(code);
        }"""
        self.page.evaluate(script, code)
        self.command("notebook:run-cell")

    def cells(self):
        script = "jupyterapp.shell.currentWidget.model.toJSON().cells.map(cell => cell.cell_type)"
        return self.page.evaluate(script)

    def printed(self, code):
        """Run code in the notebook's kernel."""
        script = """async code => {
            const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
            const [future, texts] = [kernel.requestExecute({code}), []];
            future.onIOPub = ({content}) => texts.push(content.text ?? content.evalue ?? "");
            await future.done;
            return texts.join("").trim();
        }"""
        return self.page.evaluate(script, code)
