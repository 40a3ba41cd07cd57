"""A small client for JSON APIs that take a bearer token."""

from __future__ import annotations

import http.client
import json
import os
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

MAX_BYTES = 32 << 20
MAX_PAGES = 100
PAGE_SIZE = 100
TIMEOUT_SECONDS = 30
RETRY_PAUSES_SECONDS = (1, 4)

# What reading an answer of an unforeseen shape raises. Left alone it would exit with 1, which means a regression.
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError)


class ApiError(Exception):
    def __init__(self, what: str, status: int | None = None) -> None:
        super().__init__(what)
        self.status = status


@dataclass(frozen=True)
class Api:
    root: str
    token: str = field(repr=False)

    def call(self, method: str, path: str, body: object = None) -> Any:
        # A POST that seemed to fail may have been carried out, and a second one would be a second comment.
        for pause in () if method == "POST" else RETRY_PAUSES_SECONDS:
            try:
                return self._once(method, path, body)
            except ApiError as error:
                if error.status is not None and error.status < 500 and error.status != 429:
                    raise
                time.sleep(pause)
        return self._once(method, path, body)

    def get(self, path: str) -> Any:
        return self.call("GET", path)

    def each(self, path: str) -> Iterator[Any]:
        for page in range(1, MAX_PAGES + 1):
            items = self.get(f"{path}{'&' if '?' in path else '?'}per_page={PAGE_SIZE}&page={page}")
            yield from items
            if len(items) < PAGE_SIZE:
                return
        raise ApiError(f"{self.root}{path} lists more than {MAX_PAGES * PAGE_SIZE} items")

    def _once(self, method: str, path: str, body: object) -> Any:
        headers = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "Porchlight"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.root + path, data, headers, method=method)
        if self.token:
            request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        what = f"{method} {self.root}{path.partition('?')[0]}"
        try:
            with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                return json.loads(response.read(MAX_BYTES))
        except urllib.error.HTTPError as error:
            raise ApiError(f"{what} answered {error.code}", error.code) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            # The error's own text can quote a header.
            raise ApiError(f"{what} gave no usable answer ({type(error).__name__})") from None


def repository(token: str) -> Api:
    return Api(f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}", token)
