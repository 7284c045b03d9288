"""The one HTTP client: TLS, authentication, retries and redaction."""
