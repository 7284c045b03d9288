"""Keeps the tests, and every program that they start, away from real cloud credentials."""

import os
import socket

_CLOUD_VARIABLES = ("AWS_", "BOTO_", "GOOGLE_", "GCLOUD_", "GCE_", "CLOUDSDK_", "NO_GCE_")


def isolate_from_clouds():
    """Call before botocore or google-auth is imported: the latter reads its variables once.

    Gives the socket that stands for the metadata servers. It refuses connections while it is held.
    """
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
    for name in [name for name in os.environ if name.startswith(_CLOUD_VARIABLES)]:
        del os.environ[name]
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_EC2_METADATA_SERVICE_ENDPOINT=f"http://{nowhere}",
        AWS_ENDPOINT_URL=f"http://{nowhere}",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_CREDENTIAL_FILE=os.devnull,
        BOTO_CONFIG=os.devnull,
        NO_GCE_CHECK="true",
        GCE_METADATA_HOST=nowhere,
        GCE_METADATA_ROOT=nowhere,
        GCE_METADATA_IP=nowhere,
        CLOUDSDK_CONFIG=os.devnull,
    )
    return closed


def refuse_other_hosts(monkeypatch):
    """Whatever a cloud's library might ask of a host beyond loopback goes to a closed proxy."""
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, os.environ["AWS_ENDPOINT_URL"])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
