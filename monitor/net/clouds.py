"""AWS and Google Cloud credentials, found and renewed by each cloud's own library."""

import asyncio
import hashlib
import logging
import math
import os
import re
import threading
from abc import abstractmethod
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from yarl import URL

from monitor.net import lag
from monitor.net.auth import RENEW_AT, Credential, HeaderCredential, Headers, Renewing
from monitor.net.errors import RequestError
from monitor.net.redaction import Redactor, named_secrets
from monitor.net.settings import AwsSettings, GoogleSettings
from monitor.text import format_duration

# botocore renews credentials at least ten minutes before they expire, but only when it is asked.
_ASK_BOTOCORE_EVERY = 60.0
# A library's error may quote a key that we have never seen.
_LIKE_A_KEY = re.compile(r"[\w+/=.~-]{32,}")


class _CloudLibrary(Renewing):
    """Calls a library that blocks, on a thread, and keeps its records out of the log."""

    def __init__(self, name: str, redactor: Redactor, timeout: timedelta) -> None:
        super().__init__(name)
        self._redactor, self._timeout = redactor, timeout
        self._call: Future[tuple[Credential, float]] | None = None
        # Their records quote token replies. A failure's reason is taken from the exception.
        for library in ("botocore", "google.auth", "google.oauth2"):
            logger = logging.getLogger(library)
            logger.propagate, logger.handlers = False, [logging.NullHandler()]

    @abstractmethod
    def load(self) -> tuple[Credential, float]:
        """`fetch`, as a call that blocks."""

    async def fetch(self) -> tuple[Credential, float]:
        # A call that is still under way is waited for again, so that threads do not pile up.
        if self._call is None or self._call.done():
            self._call = Future()
            self._call.set_running_or_notify_cancel()
            # Not the loop's executor: the process could not exit while one of its threads hangs.
            threading.Thread(target=self._load_into, args=(self._call,), daemon=True).start()
        try:
            async with lag.timeout(self._timeout.total_seconds()):
                return await asyncio.wrap_future(self._call)
        except TimeoutError:
            waited = format_duration(self._timeout)
            raise RequestError(f"none came within {waited}", retryable=True) from None

    def _load_into(self, call: Future[tuple[Credential, float]]) -> None:
        try:
            call.set_result(self.load())
        except RequestError as error:
            call.set_exception(error)
        except Exception as error:
            call.set_exception(RequestError(self._reason(error), retryable=True))

    def _reason(self, error: Exception) -> str:
        # Further arguments hold whole replies.
        first = error.args[0] if error.args else None
        text = first if isinstance(first, str) else str(error)
        text = self._redactor.redact(text, named_secrets(dict(os.environ)))
        text = _LIKE_A_KEY.sub(lambda found: found[0] if found[0].islower() else "***", text)
        return self._redactor.excerpt(text) or type(error).__name__


@dataclass(frozen=True)
class _AwsCredential:
    """Keys that sign each request with Signature Version 4."""

    keys: Any = field(repr=False)
    settings: AwsSettings

    def sign(self, method: str, url: str, headers: Headers, body: bytes | None) -> Headers:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        target = URL(url, encoded=True)
        signed = {
            "host": target.host_port_subcomponent,
            # OpenSearch Serverless refuses a request without it.
            "x-amz-content-sha256": hashlib.sha256(body or b"").hexdigest(),
        } | {
            name.lower(): value
            for name, value in headers.items()
            if name.lower() in ("host", "content-type") or name.lower().startswith("x-amz-")
        }
        # Given as `params`, the query is encoded as AWS does it, whatever the URL leaves bare.
        address, params = str(target.with_query(None)), list(target.query.items())
        request = AWSRequest(method, address, signed, params=params)
        SigV4Auth(self.keys, self.settings.service, self.settings.region).add_auth(request)
        return dict(request.headers.items())


class Aws(_CloudLibrary):
    """AWS's usual chain: variables, a profile, web identity, a container's or instance's role."""

    refusals = (401, 403)  # an expired key gets 403

    def __init__(self, settings: AwsSettings, redactor: Redactor, timeout: timedelta) -> None:
        super().__init__("AWS credentials", redactor, timeout)
        self._settings = settings
        self._source: Any = None

    def forget(self) -> None:
        """botocore reads a credentials file once, though another program may have rewritten it."""
        super().forget()
        self._source = None

    def load(self) -> tuple[Credential, float]:
        source = self._source = self._source or self._find_source()
        keys = source.get_frozen_credentials()
        for secret in filter(None, keys):
            self._redactor.remember(secret)
        is_expiring = hasattr(source, "refresh_needed") and source.refresh_needed()
        return _AwsCredential(keys, self._settings), 0 if is_expiring else _ASK_BOTOCORE_EVERY

    def _find_source(self) -> Any:
        from botocore.session import Session

        session = Session(profile=self._settings.profile)
        if not session.get_config_variable("region"):
            session.set_config_variable("region", self._settings.region)  # for assuming a role
        if source := session.get_credentials():
            return source
        raise RequestError(
            "none were found; set AWS_PROFILE or AWS_ACCESS_KEY_ID, or give the host a role"
        )


class Google(_CloudLibrary):
    """Google's application default credentials."""

    def __init__(self, settings: GoogleSettings, redactor: Redactor, timeout: timedelta) -> None:
        super().__init__("Google credentials", redactor, timeout)
        self._settings = settings

    def load(self) -> tuple[Credential, float]:
        import google.auth
        import requests
        from google.auth.transport.requests import Request
        from google.oauth2.id_token import fetch_id_token_credentials

        with requests.Session() as session:
            transport = Request(session)
            # Found anew each time, as a key file may have been replaced.
            if self._settings.audience:
                source = fetch_id_token_credentials(self._settings.audience, transport)
            else:
                source, _ = google.auth.default(list(self._settings.scopes), transport)
            source.refresh(transport)
        self._redactor.remember(source.token)
        headers: dict[str, str] = {}
        source.apply(headers)
        if source.expiry is None:
            return HeaderCredential(headers), math.inf
        lifetime = source.expiry.replace(tzinfo=UTC) - datetime.now(UTC)
        return HeaderCredential(headers), lifetime.total_seconds() * RENEW_AT
