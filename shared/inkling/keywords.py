"""Pictures' keywords: those that are true of them, and those that are only suggested.

Keywords are compared without regard to case or spacing. Only the user's own can be changed: those that come from a
file, an import or the web belong to their source.
"""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from inkling import limits
from inkling.keyword_syntax import normalize_keyword
from inkling.messages import DEFAULT_COLLECTION, Model, Name, Names, Paged, Request, Text
from inkling.search import Box, GivenBox, Picture

PICTURES_PER_EDIT = 10_000
KEYWORDS_PER_EDIT = 200
EDITS = 100_000
"""Pictures times keywords, in one request."""


def _tidied(text: str) -> str:
    if not (tidy := normalize_keyword(text)):
        raise ValueError("a keyword cannot be blank")
    return tidy


Word = Annotated[Name, AfterValidator(_tidied)]


class Keyword(Model):
    text: str
    source: str
    """`user`, `file`, `import`, `web` or `caller:N`."""
    weight: float
    """How well it fits the picture, above 0 and up to 1."""
    box: Box | None = None
    """The clip of the picture that shows it: a realisation."""
    scope: list[str] = Field(default_factory=list)
    """For a typed or imported keyword: it is visible to those who may read all of these collections."""


class Suggestion(Model):
    text: str
    weight: float
    """Roughly the chance that it is right."""
    source: Literal["look-alikes", "feedback", "edit"]
    """`edit` is a typed keyword whose clip could not be located after the picture was edited."""
    like: list[str] = Field(default_factory=list)
    """The ids of a few similar pictures that have the keyword."""


class PictureKeywords(Model):
    keywords: list[Keyword]
    suggestions: list[Suggestion]
    """The likeliest first. They are not keywords until they are added, and there are none if nothing is alike."""
    dismissed: list[str]
    """What is never suggested for this picture."""


class GetKeywords(Request[PictureKeywords]):
    """Get a picture's keywords, and the keywords that are suggested for it."""

    service = "keywords"
    picture: Name
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    """Where its look-alikes are sought."""


class Placed(Model):
    """A keyword on a whole picture, or on one clip of it."""

    text: Word
    box: GivenBox | None = None


class Weighted(Placed):
    weight: float = Field(default=1.0, gt=0, le=1)


class Changed(Model):
    pictures: int
    """How many were changed."""
    kept: int = 0
    """How many still have a keyword that was to go, since it comes from their file, an import or the web."""


class EditKeywords(Request[Changed]):
    """Change the user's keywords on some pictures, all or nothing. Files are never written to.

    Removals come first, so removing one keyword and adding another edits it.
    """

    service = "keywords"
    pictures: list[Name] = Field(min_length=1, max_length=PICTURES_PER_EDIT)
    add: list[Weighted] = Field(default_factory=list, max_length=KEYWORDS_PER_EDIT)
    """This also confirms a suggestion, and gives a keyword that is already there its new weight."""
    remove: list[Placed] = Field(default_factory=list, max_length=KEYWORDS_PER_EDIT)
    """Without a box, the keyword goes from the picture's clips too, and a dismissal of it is undone."""
    dismiss: list[Word] = Field(default_factory=list, max_length=KEYWORDS_PER_EDIT)
    """Remove these, and never suggest them for the pictures again."""
    scope: Names | None = None
    """Write for the readers of these collections, and change nothing in other scopes. By default, a new keyword is
    visible only to those who may read all collections that contain its picture."""

    @model_validator(mode="after")
    def _says_what_to_do(self) -> Self:
        if not (keywords := len(self.add) + len(self.remove) + len(self.dismiss)):
            raise ValueError("give a keyword to add, remove or dismiss")
        if keywords * len(self.pictures) > EDITS:
            raise ValueError(f"pictures times keywords may be at most {EDITS:,}; edit them in parts")
        return self


class Renamed(Changed):
    merged: bool
    """Whether the new name was in use already, so that two keywords become one."""
    existing: int
    """How many pictures had the new name already."""
    undo: str | None = None
    """Pass this to `UndoRename` within 30 days. Absent if nothing was changed."""


class RenameKeyword(Request[Renamed]):
    """Rename one of the user's keywords on every picture of some collections. An existing name merges the two."""

    service = "keywords"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    keyword: Word
    to: Word
    dry_run: bool = False
    """Only report what would change, and whether that is a merge."""


class UndoRename(Request[Changed]):
    """Restore the keywords, weights and clips from before one of your renames.

    A picture whose renamed keyword has been changed or removed since is left as it is, and is counted in `kept`.
    """

    service = "keywords"
    undo: Name | None = None
    """From the rename's reply. By default, your latest rename that has not been undone."""


class DeleteKeyword(Request[Changed]):
    """Take one of the user's keywords, with its clips and its suggestions from feedback, off every picture."""

    service = "keywords"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    keyword: Word


class NoteFeedback(Request[Changed]):
    """Remember how the hits of a search with words were judged for theme.

    The words become a suggestion on the accepted pictures. Rejection withdraws such a suggestion. Sending the same
    marks again changes nothing.
    """

    service = "keywords"
    text: Text
    """The words of the search. A sentence, which makes no keyword, is passed over."""
    marks: dict[Name, Annotated[float, Field(ge=-10, le=10)]] = Field(max_length=limits.EXAMPLES)
    """By picture id, the weight of its mark, as in a `feedback` stage; 0 takes a mark back."""


class KeywordCount(Model):
    text: str
    pictures: int
    own: int
    """On how many of them the user has put it."""
    clips: int
    suggested: int
    """On how many other pictures feedback has suggested it."""


class KeywordCounts(Model):
    total: int
    keywords: list[KeywordCount]


class ListKeywords(Paged, Request[KeywordCounts]):
    """List the keywords, the commonest first."""

    service = "keywords"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    containing: Text = ""
    """Only those that hold this text, for completion."""


class Candidate(Picture):
    suggestion: Suggestion


class Candidates(Model):
    total: int
    pictures: list[Candidate]


class ListCandidates(Paged, Request[Candidates]):
    """List the pictures for which a keyword is suggested, the likeliest first, to confirm or dismiss many at once."""

    service = "keywords"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    keyword: Word


class Realisation(Picture):
    box: Box
    weight: float


class Realisations(Model):
    total: int
    realisations: list[Realisation]


class ListRealisations(Paged, Request[Realisations]):
    """List the clips that show a keyword. Each can be a stage's `image` and `box`."""

    service = "keywords"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    keyword: Word


class TaggedFile(Model):
    root: str
    path: str
    name: str
    """Its path within an export: under its root's name, if there are several roots."""
    keywords: list[Keyword]
    """Those of all its pages."""
    note: str = ""
    """The notes of all its pages, separated by blank lines."""
    people: list[Keyword] = Field(default_factory=list)
    """The names that users have given to faces, each with the face's box."""
    width: int
    height: int
    orientation: int = 1
    """The EXIF orientation that turns the file's stored pixels upright. Boxes, `width` and `height` are upright."""


class TaggedFiles(Model):
    files: list[TaggedFile]
    folders: list[str]
    """The folders of all collections that the user may see, into which nothing should be written unasked."""
    next: int | None
    """Pass this as `after` for the following page; absent on the last."""


class ExportKeywords(Request[TaggedFiles]):
    """List the files that have a typed keyword, note or name, with all their keywords. Suggestions are left out."""

    service = "keywords"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    after: int = Field(default=0, ge=0, lt=2**31)
    limit: int = Field(default=500, ge=1, le=limits.HITS_PER_PAGE)


class Found(Model):
    pictures: list[str]


class FindPictures(Request[Found]):
    """Get the ids of the pictures in some indexed files, or under some indexed folders."""

    service = "keywords"
    collection: Names = Field(default=[DEFAULT_COLLECTION])
    paths: list[bytes] = Field(max_length=PICTURES_PER_EDIT)
    """Absolute, and as the file system spells them."""
