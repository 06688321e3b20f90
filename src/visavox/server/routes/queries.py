"""Asking who someone is."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi import Query as Parameter
from fastapi.responses import JSONResponse

from visavox.core import Decision, InputError
from visavox.core.names import clean_name
from visavox.gallery.attempts import Challenge, issue_challenge
from visavox.server.answers import Query
from visavox.server.routes.inputs import Files, Name
from visavox.server.service import Service
from visavox.server.warming import expect_challenges
from visavox.voice.phrase import check_phrase

Top = Annotated[int, Parameter(ge=1, le=1000, description="How many candidates to list.")]
Pictures = Annotated[bool, Parameter(description="Add `pictures`: the deformation image and the lip track.")]
ChallengeId = Annotated[
    str | None, Form(pattern=r"^[ -~]{1,200}$", description="The `id` of the challenge that the captures answer.")
]
Phrase = Annotated[str | None, Form(description="Words that must be said. It cannot stand in for a challenge.")]


def add_routes(router: APIRouter, service: Service) -> None:
    async def answer(request: Request, query: Query, challenge: str | None) -> JSONResponse:
        blank = [name for name, value in (await request.form()).items() if value == ""]
        if blank:  # FastAPI takes it for absent, which would skip the check that was meant
            raise InputError(blank[0], "it is empty")
        if query.phrase is not None:
            if challenge:
                raise InputError("phrase", "a challenge has its own")
            check_phrase(query.phrase)
        return JSONResponse(await service.ask(request.scope["key"], query, challenge))

    @router.post("/challenges")
    async def challenge(request: Request) -> Challenge:
        """A random phrase for a visitor to say. It is good once, for a minute, for the key that asked."""
        expect_challenges(service.gallery)
        return await service.run(request.scope["key"], issue_challenge, service.gallery.database, request.scope["key"])

    @router.post("/identify", response_model=Decision)
    async def identify(
        request: Request,
        files: Files,
        challenge: ChallengeId = None,
        phrase: Phrase = None,
        top: Top = 5,
        pictures: Pictures = False,
    ) -> JSONResponse:
        """Say who, of everyone enrolled, this is."""
        return await answer(request, Query(files, None, phrase, top, pictures), challenge)

    @router.post("/verify/{name:path}", response_model=Decision)
    async def verify(
        request: Request,
        name: Name,
        files: Files,
        challenge: ChallengeId = None,
        phrase: Phrase = None,
        pictures: Pictures = False,
    ) -> JSONResponse:
        """Say whether this is the named person."""
        return await answer(request, Query(files, clean_name(name), phrase, drawn=pictures), challenge)
