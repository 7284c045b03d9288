"""A request that failed."""


class RequestError(Exception):
    """Its text is short, and holds no URL path, query or credential.

    `retry_after` is the pause in seconds that the server asked for.
    """

    def __init__(
        self,
        message: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after
        self.status = status

    def during(self, step: str) -> "RequestError":
        """The same failure, named as that of a step on the way to the real request."""
        return RequestError(
            f"{step}: {self}",
            retryable=self.retryable,
            retry_after=self.retry_after,
            status=self.status,
        )
