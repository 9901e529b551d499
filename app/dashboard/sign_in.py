"""Keeps a token in a cookie that scripts cannot read and other sites cannot post with."""

import re

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from ...models.errors import ProbandaError
from ..http.access import caller_with, token_cookie
from ..http.errors import status_of
from ..http.service import Served
from .replies import Form, page_router, reply

router = page_router()
_OUR_OWN = re.compile(r"/(?![/\\])[!-~]*")


@router.post("/sign-in")
def sign_in(request: Request, service: Served, form: Form) -> Response:
    secret, back = form.get("token", "").strip(), form.get("back", "")
    back = back if _OUR_OWN.fullmatch(back) else "/"
    try:
        caller_with(service, secret).require("read")
    except ProbandaError as error:
        return reply(request, "sign_in", {"error": str(error), "back": back}, status_of(error))
    response = RedirectResponse(back, 303)
    # Behind a proxy that ends TLS, only the browser's own Origin knows the scheme.
    secure = request.headers["origin"].startswith("https:")
    response.set_cookie(token_cookie(request), secret, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
def sign_out(request: Request, _form: Form) -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(token_cookie(request))
    return response
