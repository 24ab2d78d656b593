"""The public API as a table. Over HTTP, a route's request is filled in from the path, the query and the body."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from inkling import (
    access,
    duplicates,
    indexing,
    keywords,
    language,
    library,
    operations,
    overview,
    people,
    search,
    sessions,
    speech,
    submissions,
    user_data,
)
from inkling.messages import Request

Need = Literal["nothing", "read", "manage", "admin"]


@dataclass(frozen=True)
class Route:
    verb: str
    path: str
    request: type[Request[Any]]
    status: int = 200
    immutable: bool = False
    """Whether a browser may keep the reply."""
    file: str | None = None
    """The field that takes the body as it is, where that is a file and not JSON."""
    right: Need | None = None

    @property
    def needs(self) -> Need:
        """Unless it says otherwise, whatever is not a GET is taken to change a collection."""
        return self.right or ("read" if self.verb == "GET" else "manage")

    @property
    def in_path(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)

    @property
    def has_body(self) -> bool:
        return self.verb in ("POST", "PUT", "PATCH")


ROUTES = (
    Route("GET", "/api/health", search.CheckHealth, right="nothing"),
    Route("GET", "/api/modes", search.ListModes),
    Route("POST", "/api/search", search.Search, right="read"),
    Route("POST", "/api/understand", language.Understand, right="read"),
    Route("POST", "/api/transcribe", speech.Transcribe, file="audio", right="read"),
    Route("POST", "/api/advice", language.Advise, right="read"),
    Route("POST", "/api/outlines", search.GetOutlines, right="read"),
    Route("GET", "/api/sessions", sessions.ListSessions),
    Route("POST", "/api/sessions", sessions.CreateSession, 201, right="read"),
    Route("GET", "/api/sessions/{session}", sessions.GetSession),
    Route("PATCH", "/api/sessions/{session}", sessions.UpdateSession, right="read"),
    Route("DELETE", "/api/sessions/{session}", sessions.DeleteSession, right="read"),
    Route("POST", "/api/sessions/{session}/copy", sessions.CopySession, 201, right="read"),
    Route("POST", "/api/sessions/{session}/refresh", sessions.RefreshSession, right="read"),
    Route("POST", "/api/sessions/{session}/stages", sessions.AddStages, 201, right="read"),
    Route("PATCH", "/api/sessions/{session}/stages/{node}", sessions.EditStage, right="read"),
    Route("DELETE", "/api/sessions/{session}/stages/{node}", sessions.RemoveStage, right="read"),
    Route("GET", "/api/sessions/{session}/stages/{node}/results", sessions.GetResults),
    Route("GET", "/api/sessions/{session}/stages/{node}/advice", language.GetAdvice),
    Route("GET", "/api/uploads/{upload}", sessions.GetUpload, immutable=True),
    Route("GET", "/api/pictures", library.ListPictures),
    Route("GET", "/api/pictures/{picture}", library.GetPicture),
    Route("PUT", "/api/pictures/{picture}/annotations", library.Annotate),
    Route("GET", "/api/pictures/{picture}/thumbnail", library.GetThumbnail, immutable=True),
    Route("GET", "/api/pictures/{picture}/preview", indexing.GetPreview),
    Route("GET", "/api/pictures/{picture}/original", indexing.ReadOriginal),
    Route("GET", "/api/pictures/{picture}/faces", people.ListFaces),
    Route("PUT", "/api/pictures/{picture}/faces/name", people.NameFace),
    Route("POST", "/api/pictures/{picture}/faces/deny", people.DenyName),
    Route("POST", "/api/pictures/{picture}/faces/clear", people.ClearFace),
    Route("DELETE", "/api/pictures/{picture}/faces/unconfirmed", people.DeleteUnconfirmedName),
    Route("GET", "/api/people", people.ListPeople),
    Route("POST", "/api/people/rename", people.RenamePerson),
    Route("POST", "/api/people/rename/undo", people.UndoPersonRename),
    Route("POST", "/api/people/forget", people.ForgetPerson),
    Route("POST", "/api/people/forget-all", people.ForgetAllPeople),
    Route("GET", "/api/pictures/{picture}/keywords", keywords.GetKeywords),
    Route("GET", "/api/keywords", keywords.ListKeywords),
    Route("DELETE", "/api/keywords", keywords.DeleteKeyword),
    Route("POST", "/api/keywords/edit", keywords.EditKeywords),
    Route("POST", "/api/keywords/rename", keywords.RenameKeyword),
    Route("POST", "/api/keywords/rename/undo", keywords.UndoRename),
    Route("POST", "/api/keywords/feedback", keywords.NoteFeedback),
    Route("GET", "/api/keywords/candidates", keywords.ListCandidates),
    Route("GET", "/api/keywords/realisations", keywords.ListRealisations),
    Route("GET", "/api/keywords/export", keywords.ExportKeywords),
    Route("GET", "/api/orphans", user_data.ListOrphans),
    Route("GET", "/api/orphans/{orphan}/thumbnail", user_data.GetOrphanThumbnail),
    Route("POST", "/api/orphans/{orphan}/attach", user_data.AttachOrphan),
    Route("DELETE", "/api/orphans/{orphan}", user_data.DeleteOrphan),
    Route("GET", "/api/user-data", user_data.ExportUserData),
    Route("POST", "/api/user-data", user_data.ImportUserData),
    Route("GET", "/api/duplicates", duplicates.ListDuplicates),
    Route("POST", "/api/overview", overview.GetOverview, right="read"),
    Route("GET", "/api/sessions/{session}/stages/{node}/overview", overview.GetStageOverview),
    Route("GET", "/api/status", library.GetStatus),
    Route("GET", "/api/skipped", library.ListSkipped),
    Route("GET", "/api/jobs", indexing.ListJobs),
    Route("PATCH", "/api/collections/{collection}/methods", indexing.SetMethods, 202),
    Route("POST", "/api/pictures", submissions.AddPicture, 202),
    Route("POST", "/api/removals", submissions.RemovePictures, 202),
    Route("GET", "/api/submissions/{submission}", submissions.GetSubmission),
    Route("GET", "/api/events", submissions.ListEvents),
    Route("GET", "/api/account", access.GetAccount),
    Route("GET", "/api/tokens", access.ListTokens),
    Route("POST", "/api/tokens", access.CreateToken, 201, right="read"),
    Route("DELETE", "/api/tokens/{token}", access.RevokeToken, right="read"),
    Route("GET", "/api/services", operations.ListServices, right="admin"),
)

OVER_AMQP = {route.request.__name__: route.request for route in ROUTES if route.request.service}
