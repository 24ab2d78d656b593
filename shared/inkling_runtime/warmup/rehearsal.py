"""Uses all of Inkling on a small made-up library, for the sake of what Numba compiles and keeps on the way."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import numpy as np
from PIL import Image

from inkling.duplicates import ListDuplicates
from inkling.errors import InklingError
from inkling.indexing import GetJob, IndexFolders
from inkling.keywords import EditKeywords, GetKeywords, ListCandidates
from inkling.language import Advise
from inkling.library import ListPictures
from inkling.messages import Model, Request
from inkling.overview import GetOverview, Grouping
from inkling.people import ListFaces, NameFace
from inkling.search import GetOutlines, ImageRef, ListModes, ModeInfo, Search, Stage
from inkling_runtime import registry
from inkling_runtime.bus.base import Principal, act_as
from inkling_runtime.modes.directory import Directory
from inkling_runtime.modes.messages import Extract, Forget
from inkling_runtime.warmup import clues
from inkling_runtime.warmup.stand_in import StandIn
from inkling_runtime.wiring import Settings, connect

FILLERS = 12
"""Tiny pictures, so that there are enough to be grouped, and to have neighbours."""
POLL_SECONDS = 0.02


class Rehearsal:
    def __init__(self, folder: Path) -> None:
        nowhere = folder / "no-model"
        own: dict[str, Any] = {"data": folder / "data", "cache": folder / "cache", "database": None, "broker": None}
        self.runtime = connect(Settings(**own, model=str(nowhere), ocr_models=nowhere, shards=1, threads=1))
        self.runtime.resources.encoder.made = StandIn()
        self._directory = Directory(self.runtime.resources.bus)
        self._photos = folder / "photos"
        self._indexed: dict[bool, ImageRef] = {}

    def do(self, task: str) -> None:
        """Call a method below, as in "default edge". Tasks can be done in any order, and by different processes."""
        name, *arguments = task.split()
        getattr(self, name)(*arguments)
        for mode in arguments:
            self._try(Forget(keys=[]), mode)  # the queries that it keeps add up to hundreds of megabytes

    def extract(self, mode: str) -> None:
        """Indexing would do this too, but for all modes at once, which could not be shared out."""
        described = self._directory.describe(mode)
        off = {key for method in described.methods.values() if not method.on_by_default for key in method.descriptors}
        for key in () if described.personal else set(described.extracts) - off:
            for picture in (clues.photo(), _sheet()):
                self._try(Extract(pixels=np.array(picture), keys=[key]), mode)

    def default(self, mode: str) -> None:
        self._search(mode, None, self._library(everything=False))
        for method in registry.modes()[mode].load().methods:
            if method.rehearse:
                method.rehearse()

    def methods(self, mode: str) -> None:
        indexed = self._library(everything=True)
        info = self._info(mode)
        for method in info.methods:
            usable = self._search(mode, method.name, indexed)
            for options in other_options(method.options):
                for stage in usable[:1] + usable[1:][-1:]:
                    self._try(Search(stages=[stage.model_copy(update={"options": options})]))
        for image in (indexed, clues.upload(clues.photo())) if info.outlines else ():
            self._try(GetOutlines(mode=mode, image=image))

    def views(self) -> None:
        picture = self._library(everything=True).id or ""
        for grouping in get_args(Grouping):
            self._try(GetOverview(method=grouping))
        while (listed := self._try(ListDuplicates())) and listed.pending:
            time.sleep(POLL_SECONDS)
        self._try(GetKeywords(picture=picture))
        self._try(ListCandidates(keyword=clues.WORDS[0]))
        self._try(ListFaces(picture=picture))
        chain = [self._typical(mode) for mode in registry.modes()]
        for stages in zip(chain, chain[1:] + chain[:1], strict=True):
            self._try(Search(stages=stages, fold=True, order="newest"))
            self._try(Advise(stages=stages))
        for stage in chain:
            for earlier in chain if self._directory.describe(stage.mode).looks_back else ():
                self._try(Search(stages=[earlier, stage]))

    def _search(self, mode: str, method: str | None, indexed: ImageRef) -> list[Stage]:
        """Gives the stages that the method could use."""
        inputs = self._directory.describe(mode).inputs
        stages = [Stage(mode=mode, method=method, **fields) for fields in clues.varied(inputs, indexed)]
        return [stage for stage in stages if self._try(Search(stages=[stage]))]

    def _typical(self, mode: str) -> Stage:
        return Stage(mode=mode, **clues.typical(self._directory.describe(mode).inputs))

    def _info(self, mode: str) -> ModeInfo:
        return next(info for info in self.runtime.ask(ListModes()).modes if info.name == mode)

    def _library(self, *, everything: bool) -> ImageRef:
        """Index the pictures if that has not been done, and give the portrait."""
        if everything not in self._indexed:
            if not self._photos.exists():
                _make_pictures(self._photos)
            methods = ["all", *registry.modes()] if everything else []
            job = self.runtime.ask(IndexFolders(folders=[os.fsencode(self._photos)], methods=methods))
            while not self.runtime.ask(GetJob(job=job.id)).finished:
                time.sleep(POLL_SECONDS)
            portrait = next(each.id for each in self.runtime.ask(ListPictures()).pictures if "portrait" in each.path)
            self._try(EditKeywords.model_validate({"pictures": [portrait], "add": [{"text": clues.WORDS[0]}]}))
            self._try(NameFace(picture=portrait, name=clues.WORDS[0]))
            self._indexed[everything] = ImageRef(id=portrait)
        return self._indexed[everything]

    def _try[R: Model](self, request: Request[R], to: str | None = None) -> R | None:
        """No method can use every clue."""
        with suppress(InklingError), act_as(Principal()):
            return self.runtime.resources.bus.ask(request, to)
        return None


def other_options(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each option in turn, at each value that a JSON Schema names other than its default."""
    for name, option in schema["properties"].items():
        for kind in option.get("anyOf", [option]):
            limits = [kind[key] for key in ("minimum", "maximum") if key in kind]
            values = [False, True] if kind.get("type") == "boolean" else kind.get("enum", limits)
            yield from ({name: value} for value in values if value != option.get("default"))


def _sheet() -> Image.Image:
    sheet = Image.new("RGB", (640, 480), "white")
    for side, corner in ((192, (20, 20)), (140, (260, 280)), (240, (380, 30))):
        sheet.paste(house := clues.drawing(side), corner, house)
    return sheet


def _make_pictures(folder: Path) -> None:
    folder.mkdir(parents=True)
    clues.photo().save(folder / "portrait.jpg", quality=90)
    clues.photo(side=300).save(folder / "smaller.jpg", quality=70)
    clues.photo().crop((30, 0, 350, 330)).save(folder / "cropped.jpg")
    clues.photo("coffee.png").save(folder / "cup.jpg")
    clues.drawing(fill="orange").save(folder / "figure.png")
    _sheet().save(folder / "sheet.png")
    for number in range(FILLERS):
        cells = np.random.default_rng(number).integers(0, 256, (3, 3, 3), np.uint8)
        Image.fromarray(cells).resize((48, 48)).save(folder / f"{number}.png")
