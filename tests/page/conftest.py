"""A real server on a small library, and Chromium."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import ExifTags, Image, ImageDraw
from playwright.sync_api import expect, sync_playwright
from skimage import data

from inkling_runtime import registry
from inkling_runtime.wiring import connect, mode_names
from tests.conftest import missing
from tests.page.site import serve_site
from tests.page.visitor import MARKUP, PATIENCE_MS, Server, Visitor
from tests.support import index, random_pictures

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MICROPHONE = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
SCREENS = {
    "desktop": {"viewport": {"width": 1360, "height": 860}},
    "phone": {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True},
}


def _exif(year, caption=None):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{year}:06:01 12:00:00"
    if caption:
        exif[ExifTags.Base.ImageDescription] = caption
    return exif


def _figure(shape, colour, size=(480, 360)):
    image = Image.new("RGB", size, "#d8d8d0")
    width, height = size
    getattr(ImageDraw.Draw(image), shape)((width * 0.27, height * 0.2, width * 0.73, height * 0.8), fill=colour)
    return image


def _fill(folder):
    for name in ("copies", "figures"):
        (folder / name).mkdir()
    for name in ("astronaut", "chelsea", "coffee", "rocket", "brick", "coins"):
        Image.fromarray(getattr(data, name)()).save(folder / f"{name}.jpg")
    shutil.copy(folder / "coffee.jpg", folder / "copies/espresso.jpg")
    Image.fromarray(data.camera()).save(folder / "tripod.jpg")
    Image.fromarray(data.camera()).reduce(2).save(folder / "copies/small.jpg")
    for year, (name, colour) in enumerate({"red": "#c9302c", "blue": "#2c62b5", "green": "#7da342"}.items(), 2001):
        _figure("ellipse", colour).save(folder / f"figures/{name} disc.jpg", exif=_exif(year))
        _figure("rectangle", colour).save(folder / f"figures/{name} block.jpg", exif=_exif(year + 10))
    _figure("rectangle", "#333", (3000, 2000)).save(folder / "scan.tif", compression="tiff_lzw")
    Image.fromarray(data.grass()).save(folder / f"{MARKUP}.jpg", exif=_exif(2020, f"=1+1 {MARKUP}"))
    (folder / f"broken {MARKUP}.jpg").write_text("not a picture")


@pytest.fixture(scope="package")
def server(model, tmp_path_factory):
    folder, store = tmp_path_factory.mktemp("pictures"), tmp_path_factory.mktemp("data")
    _fill(folder)
    command = [sys.executable, "-m", "inkling_cli"]
    subprocess.run([*command, "index", folder, "--data", store], check=True)
    serve = [*command, "serve", "--data", store, "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next(line.split()[-1] for line in process.stdout if line.startswith("Inkling is at"))
            yield Server(url, folder.resolve(), store)
        finally:
            process.terminate()


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which(os.environ.get("TEST_CHROMIUM", "chromium"))):
        missing("install Chromium, or set TEST_CHROMIUM")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--no-first-run", *MICROPHONE])


@pytest.fixture(scope="package")
def axe():
    script = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
    if not script.exists():
        missing("run `npm ci` for axe-core")
    return script.read_text()


@contextmanager
def _open_profiles(browser, url):
    """Yield a function that opens the page in a new browser profile. Any error in its console fails the test."""
    visitors = []

    def start(screen="desktop", **options):
        context = browser.new_context(base_url=url, reduced_motion="reduce", **SCREENS[screen], **options)
        context.set_default_timeout(PATIENCE_MS)
        visitors.append(Visitor(context.new_page(), touch=screen == "phone"))
        return visitors[-1]

    yield start
    for visitor in visitors:
        visitor.page.unroute_all(behavior="ignoreErrors")
        visitor.page.context.close()
    assert [error for visitor in visitors for error in visitor.errors] == []


@pytest.fixture
def visit(browser, server):
    with _open_profiles(browser, server.url) as start:
        yield start


@pytest.fixture
def accounts():
    """Whether `site` requires a login. A test or a module overrides it."""
    return False


@pytest.fixture
def site(settings, accounts, tmp_path, monkeypatch):
    """Twelve generated pictures, 0.png to 11.png."""
    for mode in set(mode_names()) - {"text", "color", "example", "feedback", "face"}:
        monkeypatch.delitem(registry.modes(), mode)
    directory = random_pictures(tmp_path.resolve() / "pictures", range(12))
    with connect(settings) as runtime:
        index(runtime, directory)
        with serve_site(runtime, directory, accounts=accounts) as site:
            yield site


@pytest.fixture
def visit_site(browser, site):
    with _open_profiles(browser, site.url) as start:
        yield start


@pytest.fixture
def user(visit):
    return visit()


@pytest.fixture(params=SCREENS)
def screen(request):
    return request.param
