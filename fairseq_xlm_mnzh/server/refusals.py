"""Turns whatever goes wrong with a request into an answer in JSON."""

import re

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from ..errors import UserError

_CLIENT_LEFT = 499  # the status by which logs usually say so
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


class Refusal(Exception):
    """A refusal with a stable `code`, by which the page words it in its user's language."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(status, code, message)
        self.status, self.code, self.message = status, code, message


FAILURES = (Refusal, HTTPException, UserError, ClientDisconnect, Exception)


async def answer_failure(request: Request, error: Exception) -> Response:
    """Answer a request whose handler raised one of the `FAILURES`."""
    if isinstance(error, Refusal):
        return JSONResponse({"error": error.message, "code": error.code}, error.status)
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, ClientDisconnect):
        return Response(status_code=_CLIENT_LEFT)
    if isinstance(error, UserError):
        return JSONResponse({"error": without_options(str(error))}, 400)
    return JSONResponse({"error": f"The server failed ({type(error).__name__}). Its output says more."}, 500)


def without_options(message: str, remedy: str = "") -> str:
    """Put a `remedy` in place of a message's advice about command-line options, which a client cannot follow."""
    fault, *advice = _SENTENCE_END.split(message)
    usable = [sentence for sentence in advice if " --" not in sentence]
    return " ".join([fault, *(usable or [remedy])]).rstrip()
