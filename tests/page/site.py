"""A server in the test's own process, on a library without the encoder that the test may change."""

import logging
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from werkzeug.serving import make_server

from inkling.access import AddUser
from inkling.library import GetPicture, ListPictures
from inkling_web.app import create_app
from tests.support import index

PASSWORD = "long enough"


class Site(NamedTuple):
    runtime: object
    directory: Path
    url: str
    http_server: object

    def rescan(self):
        index(self.runtime, self.directory)

    def get_picture_id(self, path, collection="default"):
        pictures = self.runtime.ask(ListPictures(collection=collection)).pictures
        return next(picture.id for picture in pictures if path in picture.paths)

    def read_annotations(self, path, field):
        picture = self.runtime.ask(GetPicture(picture=self.get_picture_id(path)))
        return [annotation.text for annotation in picture.annotations if annotation.field == field]


@contextmanager
def serve_site(runtime, directory, *, accounts):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    if accounts:
        runtime.ask(AddUser(name="guest", password=PASSWORD, rights={"default": "manage"}))
        runtime.ask(AddUser(name="admin", password=PASSWORD, admin=True))
    http_server = make_server("127.0.0.1", 0, create_app(runtime, accounts=accounts), threaded=True)
    Thread(target=http_server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield Site(runtime, directory, f"http://127.0.0.1:{http_server.port}", http_server)
    finally:
        http_server.shutdown()


def log_in(page, name):
    """Submit the login form that `page` shows or is about to show."""
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("button", name=f"Account of {name}").wait_for(state="attached")


def trigger_status_poll(page):
    """The page polls when it gets the focus, which avoids waiting for its timer."""
    page.evaluate("dispatchEvent(new Event('focus'))")
