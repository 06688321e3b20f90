"""The API under /v1."""

from fastapi import APIRouter, Depends

from visavox.server.refusals import PROBLEMS, refuse_unknown_inputs
from visavox.server.routes import keys, log, people, queries
from visavox.server.service import Service


def api(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1", responses=PROBLEMS, dependencies=[Depends(refuse_unknown_inputs)])
    for group in (queries, people, log, keys):
        group.add_routes(router, service)
    return router
