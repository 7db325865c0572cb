"""One request to the console: whose it is, and how it is answered."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import Depends
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from doxa.access.speakers import Caller, Tier
from doxa.api.console.links import link
from doxa.api.console.reads.people import Viewer, speaker_labels, viewer
from doxa.api.console.rendering import render
from doxa.api.console.sign_ins import SignedOut, SignIn, SignIns
from doxa.api.console.wording import Languages, Names, languages_in
from doxa.errors import Forbidden, Unauthenticated
from doxa.features.credentials.keyring import Keyring
from doxa.txn.session import Session


@dataclass(frozen=True)
class Visit:
    request: Request
    session: Session
    """Speaks as the viewer."""
    viewer: Viewer
    sign_in: SignIn | None
    admin: Viewer | None = None
    """Who is really there, while they view the console as another speaker."""

    @property
    def at(self) -> str | None:
        return self.session.at

    @property
    def languages(self) -> Languages:
        return languages_in(self.request.headers.get("accept-language", ""))

    @property
    def present(self) -> Session:
        """The session at the latest commit, whichever one the page is about."""
        return self.session.using(at=None)

    @property
    def here(self) -> str:
        return self.here_with() if self.request.method == "GET" else link()

    def here_with(self, **changes: object) -> str:
        """This page's address with other parameters. None removes one."""
        path = self.request.url.path.removeprefix(link()).split("/")[1:]
        return link(*path, **{**self.request.query_params, **changes})

    def writer(self) -> Session:
        if self.admin:
            raise Forbidden(
                "viewing-only",
                f"Nothing can be done in {self.viewer.label}'s name. Stop viewing as them first.",
            )
        return self.session

    def speaker_labels(self, records: Iterable[Mapping[str, Any]]) -> dict[str, str]:
        ids = [id for it in records for id in (it["speaker"], it.get("approved_by")) if id]
        return self.present.read(speaker_labels, ids)

    def names(self, data: Mapping[str, Any]) -> Names:
        return Names(self.viewer.prefixes, data.get("labels", {}))

    def page(
        self, template: str, data: Mapping[str, Any], status: int = 200, **extras: Any
    ) -> Response:
        """`data` is also the page's JSON. The `extras` are only for its template."""
        if self.request.query_params.get("format") == "json":
            return JSONResponse(data, status)
        json_link = self.here_with(format="json") if self.request.method == "GET" else None
        lens = {"at": self.at, "speaker": self.request.query_params.get("speaker")}
        frame = {"visit": self, "names": self.names(data), "json_link": json_link, "lens": lens}
        return render(template, status, **{**frame, **data, **extras})


def authenticate(
    request: Request, token: str | None, speaker: str | None
) -> tuple[Session, Viewer]:
    """The session as the holder of a token may use it."""
    keyring: Keyring = request.app.state.keyring
    caller = keyring.authenticate(token, speaker)
    if caller.run is not None:
        raise Forbidden("run-token", "A run token is good only for its run's tools.")
    return _speaking_as(request, caller)


def authenticate_sign_in(
    request: Request, token: str | None, speaker: str | None
) -> tuple[Session, Viewer]:
    """A server that has lost its last token ignores any token. A sign-in must not outlive one."""
    keyring: Keyring = request.app.state.keyring
    if token and not (keyring.recall(token) or keyring.look_up(token)).holder:
        raise Unauthenticated("unauthenticated", "That token is not valid.")
    return authenticate(request, token, speaker)


def sign_ins(request: Request) -> SignIns:
    kept: SignIns = request.app.state.sign_ins
    return kept


def _speaking_as(request: Request, caller: Caller) -> tuple[Session, Viewer]:
    session: Session = request.scope["doxa"]
    session = replace(session, caller=caller)
    return session, session.using(at=None).read(viewer)


def _resume(request: Request, sign_in: SignIn) -> tuple[Session, Viewer]:
    try:
        return authenticate_sign_in(request, sign_in.token, sign_in.speaker)
    except Unauthenticated:
        sign_ins(request).forget(request)
        why = "its token is no longer valid" if sign_in.token else "the server now asks for a token"
        raise SignedOut("unauthenticated", f"Your sign-in has ended, because {why}.") from None


def _visit(request: Request) -> Visit:
    """Without a sign-in, the request's own headers count: a gateway may have set them."""
    if sign_in := sign_ins(request).find(request):
        session, person = _resume(request, sign_in)
    else:
        session, person = authenticate(request, *request.scope["credentials"])
    visit = Visit(request, session, person, sign_in)
    if sign_in and sign_in.viewing_as and person.speaker.tier is Tier.ADMIN:
        visit = Visit(request, *_speaking_as(request, Caller(sign_in.viewing_as)), sign_in, person)
    request.state.visit = visit
    return visit


Visiting = Annotated[Visit, Depends(_visit)]
